// The output of the OSU Micro-Benchmarks: collectives that block, do not block or persist, and
// the tests of latency and bandwidth.
#include <algorithm>

#include <fmt/format.h>

#include "formats/importers/osu_benchmark.hpp"
#include "formats/importers/size_table.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

// `Size`, `Avg Latency(us)`, `Iterations`: a title runs up to its unit, if it has one.
std::vector<std::string> osu_columns(std::string_view header) {
  std::vector<std::string> columns;
  bool is_open = false;
  for (const std::string_view word : words_of(header)) {
    if (!is_open && !word.starts_with('(')) columns.emplace_back(word);
    is_open = !word.ends_with(')') && word != "Size" && word != "Iterations" &&
              word != "Validation" && !word.ends_with("/s");
  }
  for (std::string& title : columns) title.resize(std::min(title.find('('), title.size()));
  return columns;
}

class OsuTable : public SizeTable {
 public:
  OsuTable(TableSite site, ImportedLaunch launch, Call call, std::string_view header)
      : SizeTable(std::move(site), std::move(launch), call, osu_columns(header)) {
    if (is_between_two(call.collective)) {
      time_title_ = columns_.at(std::min<std::size_t>(1, columns_.size() - 1));
      launch_.provenance.statistic = "mean over ranks of each rank's mean";
      return;
    }
    const bool wants_max = site_.file.hints.statistic == Hints::Statistic::max;
    if (wants_max && !has("Max")) {
      throw InputError(fmt::format(
          "{}: the table has no maximum; run OMB with -f, or drop --statistic max", site_.place()));
    }
    time_title_ = wants_max ? "Max" : has("Pure") ? "Pure" : has("Avg") ? "Avg" : "Latency";
    launch_.provenance.statistic =
        fmt::format("{} over ranks of each rank's mean", wants_max ? "maximum" : "mean");
  }

  Part read(const TableLine& line) override {
    cells_ = words_of(line.text);
    // A number followed by words is some other program's message.
    if (cells_.empty() || !amount_in(cells_[0]) || (cells_.size() > 1 && !is_figure(cells_[1])))
      return Part::none;
    const std::optional<Count> size = columns_[0] == "Size" ? count_in(cell("Size")) : 0;
    const bool is_whole = !line.is_cut_short && cells_.size() == columns_.size() && size &&
                          amount_in(cell(time_title_));
    if (!is_whole && line.follows_break && !line.is_cut_short) return Part::none;
    const std::optional<Count> usable = is_whole ? size : std::nullopt;
    if (is_stream() ? admit_rate(line, usable, row_time_ns())
                    : admit(line, usable, agrees_with_itself()))
      launch_.times.push_back(time_of_row(size.value_or(0)));
    return Part::row;
  }

 private:
  bool is_stream() const { return call_.collective == Collective::stream; }
  double row_time_ns() const {
    return is_stream() ? message_time_ns("Messages/s", time_title_) : time_ns(time_title_);
  }

  bool agrees_with_itself() const {
    const double mean_ns = time_ns(cell("Pure").empty() ? "Avg" : "Pure");
    return cell("Max").empty() || (time_ns("Min") <= mean_ns && mean_ns <= time_ns("Max"));
  }

  ImportedTime time_of_row(Count size) const {
    const bool is_block = has_blocks(call_.collective) && !reduces(call_.collective);
    const bool is_wrong = cell("Validation") == "Fail";
    ImportedTime time{call_with_size(call_, size * (is_block ? call_.ranks : 1)),
                      site_.file.hints.algorithm,
                      is_wrong ? Status::wrong : Status::ok,
                      is_wrong ? "OMB's validation failed" : "",
                      {row_time_ns(), count_in(cell("Iterations")).value_or(0)}};
    for (const std::string& title : columns_) {
      const auto percent = title.starts_with('P') ? count_in(title.substr(1)) : std::nullopt;
      if (percent && *percent <= 100 && !is_stream())
        time.reported.percentiles_ns[static_cast<int>(*percent)] = time_ns(title);
    }
    if (const std::optional<double> percent = amount_in(cell("Overlap"))) {
      time.reported.overlap = {time_ns("Overall"), time_ns("Compute"), share_of_percent(*percent)};
    }
    return time;
  }
};

class OsuTool : public LogTool {
 public:
  std::optional<std::size_t> header_in(std::string_view line) const override {
    const bool has_unit = contains(line, "(us)") || contains(line, "MB/s");
    if (!has_unit || looks_like_data(line)) return std::nullopt;
    for (const char* first : {"Size", "Avg Latency", "Overall("}) {
      const std::size_t start = line.find(first);
      if (start == std::string_view::npos) continue;
      const std::vector<std::string> columns = osu_columns(line.substr(start));
      const std::string& title = columns[columns.size() > 1 && columns[0] == "Size" ? 1 : 0];
      const bool is_known =
          support::glob_matches("@(Avg|Latency|Overall|*Bandwidth|MB/s)", title, true);
      return is_known ? std::optional(start) : std::nullopt;
    }
    return std::nullopt;
  }

  Line read(std::string_view line) override {
    if (const Words words = words_from(line, "OSU "); words.size() > 3) {
      const bool has_version = words.back().starts_with('v') && is_digit(words.back().back());
      if (words.end()[has_version ? -2 : -1] != "Test") return Line::foreign;
      banner_ = benchmark_in_banner(words);
      has_had_table_ = false;
      datatype_.reset();
      datatypes_.clear();
      pairs_ = 0;
      window_.clear();
      return Line::banner;
    }
    // `# [ pairs: 2 ] [ window size: 64 ]`
    if (const Words words = words_from(line, "[ pairs: "); words.size() > 2) {
      pairs_ = static_cast<int>(std::min(count_in(words[2]).value_or(0), support::max_ranks / 2));
      window_ = words.size() > 7 ? words[7] : "";
      return Line::own;
    }
    // `# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)`
    if (const Words words = words_from(line, "Send Buffer on "); words.size() > 10 && banner_) {
      take_buffer_places(std::string{words[3][0], words[9][0]}, *banner_);
      return Line::own;
    }
    if (const Words words = words_from(line, "Datatype: MPI_"); !words.empty()) {
      datatype_ = if_known(parse_fixed_width, words[1].substr(0, words[1].find('.')));
      // A datatype that comes again is another run's, whose banner has been cut.
      is_announced_ = datatypes_.emplace(words[1]).second;
      return Line::own;
    }
    return contains(line, "Overall = Coll. Init") ? Line::own : Line::foreign;
  }

  std::unique_ptr<LogTable> open(std::string_view header, TableSite site) override {
    // OMB prints a second header under one banner only for a further datatype.
    const bool is_further = std::exchange(has_had_table_, true);
    const bool is_announced = std::exchange(is_announced_, false) && site.preamble.heading.empty();
    if (is_further && !is_announced && !site.follows_empty_table) banner_.reset();
    const OsuBenchmark started = benchmark_of_program(site.preamble.command.program);
    OsuBenchmark benchmark = banner_.value_or(started);
    const std::optional<Collective> measured =
        benchmark.collective ? benchmark.collective : site.file.hints.collective;
    if (contains(header, "MB/s") != (measured == Collective::stream) && benchmark.refusal.empty()) {
      benchmark.refusal = contains(header, "MB/s")
                              ? "it is not known which of OMB's tests of bandwidth this is; if it "
                                "is osu_bw, import it by itself with --collectives stream"
                              : "it gives times, and osu_bw gives bandwidths";
    }
    if (started.collective == measured)
      take_buffer_places(site.preamble.command.buffer_places(), benchmark);
    benchmark.has_pairs = benchmark.has_pairs || contains(header, "Messages/s");
    if (contains(header, "Transmit Size"))
      benchmark.refusal = "OMB does not print the layout of its derived datatypes";
    if (!benchmark.refusal.empty()) return left_out_table(benchmark.refusal, std::move(site));
    if (contains(header, "Overall(")) benchmark.mode = Mode::nonblocking;
    if (started.collective != benchmark.collective) site.preamble.command = {};
    const int started_ranks = site.preamble.command.processes;
    const int told_ranks = site.file.hints.ranks;
    const bool has_own_ranks =
        measured && is_between_two(*measured) && (!benchmark.has_pairs || pairs_ > 0);
    if (started_ranks > 0 && told_ranks > 0 && started_ranks != told_ranks && !has_own_ranks) {
      return left_out_table(
          fmt::format(
              "the command above it starts {}, and --ranks says {}; drop --ranks, or delete "
              "the command if it is not the table's",
              support::plural(started_ranks, "rank"), told_ranks),
          std::move(site));
    }
    const Call call = call_of(benchmark, site, has_own_ranks ? 2 * std::max(pairs_, 1) : 0);
    ImportedLaunch launch{site.file.path, {"OMB" + benchmark.version}, benchmark.library};
    launch.distinguish("options", site.preamble.command.given({"-d", "-k", "-t", "-r", "-b"}));
    const std::string window(
        window_.empty() ? site.preamble.command.value_of({"-W", "--window-size"}) : window_);
    if (measured == Collective::stream && !window.empty() && window != "64")
      launch.settings.emplace_back("window", window);
    return std::make_unique<OsuTable>(std::move(site), std::move(launch), call, header);
  }

 private:
  // `own_ranks` is 0 unless the benchmark or its output fixes the number.
  Call call_of(const OsuBenchmark& benchmark, const TableSite& site, int own_ranks) const {
    const Hints& hints = site.file.hints;
    const LoggedCommand& command = site.preamble.command;
    const std::optional<Collective> collective =
        benchmark.collective ? benchmark.collective : hints.collective;
    if (!collective) ask_for(site.place(), "which collective was measured", "--collectives");
    const int ranks = own_ranks > 0 ? own_ranks : hints.ranks > 0 ? hints.ranks : command.processes;
    if (ranks == 0) ask_for(site.place(), "how many ranks ran (OMB never does)", "--ranks");
    if (hints.ranks == 0 && own_ranks == 0) {
      site.imported.warn(site.file.path,
                         fmt::format("the table at line {} is taken to be of {}, as "
                                     "the command above it says",
                                     site.line, support::plural(ranks, "rank")));
    }
    // Before they printed it, reductions were of floats and the rest of characters.
    const Datatype usual = reduces(*collective) ? Datatype::float32 : Datatype::int8;
    const Call call{.collective = *collective,
                    .ranks = ranks,
                    .datatype = datatype_.value_or(hints.datatype.value_or(usual)),
                    .in_place = !command.given({"-l", "--in-place"}).empty(),
                    .memory = benchmark.memory,
                    .mode = benchmark.mode};
    return is_between_two(*collective) ? among_pairs(call, ranks) : call;
  }

  std::optional<OsuBenchmark> banner_;
  std::optional<Datatype> datatype_;
  // These are since the banner.
  std::set<std::string> datatypes_;
  int pairs_ = 0;
  std::string window_;
  bool has_had_table_ = false;
  bool is_announced_ = false;
};

}  // namespace

std::unique_ptr<LogTool> osu_tool() {
  return std::make_unique<OsuTool>();
}

}  // namespace collscope::importers
