// The output of the OSU Micro-Benchmarks' blocking collectives.
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "importers/harvest.hpp"
#include "importers/log_lines.hpp"

namespace collscope {
namespace {

// `Size`, `Avg Latency(us)`, `Iterations`: a title runs up to its unit, if it has one.
std::vector<std::string> osu_columns(const Words& words) {
  std::vector<std::string> columns;
  bool is_open = false;
  for (const std::string_view word : words) {
    if (!is_open) columns.emplace_back(word);
    is_open =
        !word.ends_with(')') && word != "Size" && word != "Iterations" && word != "Validation";
  }
  return columns;
}

class OsuReader {
 public:
  OsuReader(const SourceFile& file, Harvest& harvest) : file_(file), harvest_(harvest) {}

  bool read() {
    for (LogLines line(file_.text); line.next();) {
      const Words& words = line.words();
      if (words.empty()) continue;
      if (line.is_banner()) {
        end_table();
        read_banner(line);
      } else if (is_foreign_) {
        continue;
      } else if (line.is_comment() && words[0] == "Datatype:" && words.size() > 1) {
        end_table();
        datatype_ = words[1].substr(0, words[1].find('.'));
      } else if (line.is_comment() && contains(line.text(), "Avg Latency(us)")) {
        end_table();
        begin_table(line);
      } else if (launch_ && !line.is_comment() && amount_in(words[0])) {
        read_row(line);
      }
    }
    end_table();
    return is_recognised_;
  }

 private:
  // `OSU MPI-CUDA All-to-All Personalized Exchange Latency Test v7.4`
  void read_banner(const LogLines& line) {
    const Words& words = line.words();
    is_foreign_ = words[0] != "OSU" || words.size() < 3;
    if (is_foreign_) return;
    is_recognised_ = true;
    datatype_.clear();
    version_ = words.back().starts_with('v') ? " " + std::string(words.back().substr(1)) : "";
    memory_ = words[1] == "MPI" ? Memory::host : Memory::device;
    collective_ = if_known(parse_collective, words[2]);
    is_foreign_ = !collective_ || words[1] == "OpenSHMEM" || words[1].starts_with("UPC") ||
                  contains(line.text(), "Persistent");
    if (is_foreign_) {
      harvest_.warn(file_.path, fmt::format("left out \"{}\", which is no blocking MPI collective",
                                            fmt::join(words, " ")));
    }
  }

  void begin_table(LogLines& line) {
    const Hints& hints = file_.hints;
    is_recognised_ = true;
    if (line.is_cut_short()) return harvest_.warn(file_.path, incomplete_row(line));
    const std::optional<Collective> collective = collective_ ? collective_ : hints.collective;
    if (!collective) ask_for(file_.path, "which collective was measured", "--collectives");
    if (hints.ranks == 0) ask_for(file_.path, "how many ranks ran (OMB never does)", "--ranks");
    // Before they printed it, reductions were of floats and the rest of characters.
    const Datatype usual = reduces(*collective) ? Datatype::float32 : Datatype::int8;
    call_ = {
        .collective = *collective,
        .ranks = hints.ranks,
        .datatype = if_known(parse_fixed_width, datatype_).value_or(hints.datatype.value_or(usual)),
        .memory = memory_};
    columns_ = osu_columns(line.words());
    const bool wants_max = hints.statistic == Hints::Statistic::max;
    time_column_ = column(wants_max ? "Max" : "Avg");
    if (time_column_ == columns_.size()) {
      throw InputError(fmt::format("{} has no maximum; run OMB with -f, or drop --statistic max",
                                   file_.path.string()));
    }
    launch_ = {file_.path,
               {"OMB" + version_,
                fmt::format("{} over ranks of each rank's mean", wants_max ? "maximum" : "mean")}};
  }

  void read_row(LogLines& line) {
    const Words& words = line.words();
    const auto cell = [&](std::size_t at) { return at < words.size() ? words[at] : ""; };
    const bool is_barrier = call_.collective == Collective::barrier;
    const std::optional<Count> size = is_barrier ? 0 : count_in(cell(column("Size")));
    const std::optional<double> time_us = amount_in(cell(time_column_));
    if (line.is_cut_short() || words.size() != columns_.size() || !size || !time_us) {
      // A line of words is some other program's message.
      if (words.size() == 1 || std::isdigit(static_cast<unsigned char>(words[1][0])) != 0) {
        harvest_.warn(file_.path, incomplete_row(line));
      }
      return;
    }
    const bool is_block = has_blocks(call_.collective) && !reduces(call_.collective);
    const bool is_wrong = cell(column("Validation")) == "Fail";
    launch_->times.push_back({call_with_size(call_, *size * (is_block ? call_.ranks : 1)),
                              file_.hints.algorithm, is_wrong ? Status::wrong : Status::ok,
                              is_wrong ? "OMB's validation failed" : "", *time_us * 1e3,
                              count_in(cell(column("Iterations"))).value_or(0)});
  }

  std::size_t column(std::string_view title) const {
    return std::ranges::find(columns_, title) - columns_.begin();
  }

  void end_table() {
    if (launch_ && launch_->times.empty()) harvest_.warn(file_.path, "a table has no rows");
    if (launch_) harvest_.add(std::move(*launch_), file_.hints);
    launch_.reset();
  }

  const SourceFile& file_;
  Harvest& harvest_;
  bool is_recognised_ = false;
  // The lines are another tool's, or another benchmark's.
  bool is_foreign_ = false;
  std::string version_;
  std::string datatype_;
  std::optional<Collective> collective_;
  Memory memory_ = Memory::host;
  Call call_;
  std::vector<std::string> columns_;
  std::size_t time_column_ = 0;
  std::optional<ImportedLaunch> launch_;
};

}  // namespace

bool read_osu(const SourceFile& file, Harvest& harvest) {
  return OsuReader(file, harvest).read();
}

}  // namespace collscope
