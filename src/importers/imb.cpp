// The output of the Intel MPI Benchmarks' blocking collectives (IMB-MPI1).
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/harvest.hpp"
#include "importers/log_lines.hpp"

namespace collscope {
namespace {

class ImbReader {
 public:
  ImbReader(const SourceFile& file, Harvest& harvest) : file_(file), harvest_(harvest) {}

  bool read() {
    for (LogLines line(file_.text); line.next();) {
      const Words& words = line.words();
      if (words.empty()) continue;
      if (line.is_banner()) {
        end_table();
        read_banner(line);
      } else if (line.is_comment() && contains(line.text(), "t_max[usec]")) {
        if (collective_) begin_table(line);
      } else if (line.is_comment()) {
        read_comment(line);
      } else if (launch_ && count_in(words[0])) {
        read_row(line);
      }
    }
    end_table();
    end_output();
    if (!others_.empty()) {
      harvest_.warn(file_.path, fmt::format("left out {}: only blocking collectives are imported",
                                            fmt::join(others_, ", ")));
    }
    return is_recognised_;
  }

 private:
  void read_banner(const LogLines& line) {
    const Words& words = line.words();
    collective_.reset();
    if (words[0] == "Benchmarking" && words.size() == 2) {
      benchmark_ = words[1];
      ranks_ = 0;
    } else if (contains(line.text(), "MPI Benchmark")) {
      end_output();
      is_recognised_ = awaits_footer_ = true;
      const auto version = std::ranges::find_if(
          words, [](std::string_view word) { return std::isdigit(word[0] & 0x7f) != 0; });
      tool_ = version == words.end() ? "IMB" : "IMB " + split(*version, ',').front();
      is_before_2019_ = count_in(split(tool_.substr(3), '.').front()).value_or(2019) < 2019;
    }
  }

  void read_comment(const LogLines& line) {
    const Words& words = line.words();
    if (words[0] == "MPI_Datatype") {
      (words.size() > 3 ? reduced_ : moved_) = if_known(parse_fixed_width, words.back());
    } else if (words[0] == "Date" && words.size() > 2) {
      started_ = fmt::format("{}", fmt::join(words.begin() + 2, words.end(), " "));
    } else if (contains(line.text(), "entering MPI_Finalize")) {
      end_table();
      awaits_footer_ = false;
    } else if (!benchmark_.empty() && contains(line.text(), "processes")) {
      is_recognised_ = true;
      ranks_ = count_in(word_after(words, "=")).value_or(0);
      collective_ = if_known(parse_collective, benchmark_);
      if (!collective_) others_.insert(benchmark_);
      benchmark_.clear();
    }
  }

  void begin_table(LogLines& line) {
    end_table();
    if (line.is_cut_short() || !collective_ || ranks_ < 1 || ranks_ > max_ranks) {
      return harvest_.warn(file_.path, incomplete_row(line));
    }
    const Datatype datatype = reduces(*collective_) ? reduced_.value_or(Datatype::float32)
                                                    : moved_.value_or(Datatype::uint8);
    call_ = {.collective = *collective_, .ranks = static_cast<int>(ranks_), .datatype = datatype};
    columns_.clear();
    for (const std::string_view title : line.words()) {
      columns_.emplace_back(title.substr(title.starts_with('#') ? 1 : 0));
    }
    launch_ = {.file = file_.path,
               .provenance = {tool_, fmt::format("{} over ranks of each rank's mean",
                                                 wants_mean() ? "mean" : "maximum")},
               .started = started_};
  }

  void read_row(LogLines& line) {
    const Words& words = line.words();
    const auto cell = [&](std::string_view title) {
      const auto at =
          static_cast<std::size_t>(std::ranges::find(columns_, title) - columns_.begin());
      return at < std::min(words.size(), columns_.size()) ? words[at] : "";
    };
    const Count size = count_in(cell("bytes")).value_or(0);
    const bool is_whole = !has_blocks(call_.collective) ||
                          (is_before_2019_ && call_.collective == Collective::reduce_scatter);
    ImportedTime time{call_with_size(call_, size * (is_whole ? 1 : call_.ranks)),
                      file_.hints.algorithm};
    const std::optional<double> time_us =
        amount_in(cell(wants_mean() ? "t_avg[usec]" : "t_max[usec]"));
    if (words.size() > 1 &&
        (words[1].starts_with("out-of-mem") || words[1].starts_with("time-out") ||
         words[1].starts_with("int-over"))) {
      time.status = Status::skipped;
      time.reason = fmt::format("IMB gave up: {}", words[1].substr(0, words[1].find('.')));
    } else if (line.is_cut_short() || words.size() < columns_.size() || !time_us) {
      if (words.size() == 1 || count_in(words[1])) harvest_.warn(file_.path, incomplete_row(line));
      return;
    } else if (amount_in(cell("defects")).value_or(0) > 0) {
      time.status = Status::wrong;
      time.reason = fmt::format("IMB found defects of {}", cell("defects"));
    }
    time.time_ns = time_us.value_or(0) * 1e3;
    time.iterations = count_in(cell("repetitions")).value_or(0);
    launch_->times.push_back(std::move(time));
  }

  // The slowest rank's is nearest to our own sample.
  bool wants_mean() const { return file_.hints.statistic == Hints::Statistic::mean; }

  void end_table() {
    if (launch_) harvest_.add(std::move(*launch_), file_.hints);
    launch_.reset();
  }

  void end_output() {
    if (!std::exchange(awaits_footer_, false)) return;
    harvest_.warn(file_.path, "IMB's output is truncated; its complete rows are kept");
  }

  const SourceFile& file_;
  Harvest& harvest_;
  bool is_recognised_ = false;
  bool awaits_footer_ = false;
  std::string tool_ = "IMB";
  bool is_before_2019_ = false;
  std::string started_;
  std::optional<Datatype> moved_;
  std::optional<Datatype> reduced_;
  // Named by a banner, and not yet followed by its rank count.
  std::string benchmark_;
  std::set<std::string> others_;
  std::optional<Collective> collective_;
  std::int64_t ranks_ = 0;
  Call call_;
  std::vector<std::string> columns_;
  std::optional<ImportedLaunch> launch_;
};

}  // namespace

bool read_imb(const SourceFile& file, Harvest& harvest) {
  return ImbReader(file, harvest).read();
}

}  // namespace collscope
