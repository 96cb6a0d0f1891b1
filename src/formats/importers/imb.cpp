// The output of the Intel MPI Benchmarks: collectives that block, do not block or persist, and
// PingPong, Sendrecv and Uniband.
#include <algorithm>

#include <fmt/format.h>

#include "formats/importers/size_table.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

// What the head of IMB's output says of all its tables.
struct ImbRun {
  std::string tool = "IMB";
  bool is_before_2019 = false;
  std::string started{};
  std::optional<Datatype> moved{};
  std::optional<Datatype> reduced{};
  std::string kernel{};
  std::string options{};
};

// What stands above one table.
struct ImbBenchmark {
  std::int64_t ranks = 0;
  std::int64_t groups = 1;
  std::string idle_ranks{};
  // `aggregate` or `non-aggregate`, for one-sided calls.
  std::string mode{};
};

// `Allreduce`, `Multi-Iallreduce_pure`, `Allreduce_persist`
std::optional<Call> call_in_name(std::string name) {
  const auto drop = [&](std::string_view part) {
    const std::size_t at = name.find(part);
    if (at != std::string::npos) name.erase(at, part.size());
    return at != std::string::npos;
  };
  drop("Multi-");
  drop("_pure");
  const bool is_nonblocking = name.starts_with('I') && drop("I");
  const Mode mode = drop("_persist") ? Mode::persistent
                    : is_nonblocking ? Mode::nonblocking
                                     : Mode::blocking;
  const std::optional<Collective> collective =
      name == "Uniband" ? Collective::stream : if_known(parse_collective, name);
  if (!collective) return std::nullopt;
  return Call{.collective = *collective, .mode = mode};
}

std::string why_not_imported(const std::string& name) {
  const bool is_pairwise =
      support::glob_matches("*@(PingP|Sendrecv|SendRecv|Exchange|Uniband|Biband)*", name, true);
  return is_pairwise ? other_pattern("IMB's " + name)
                     : fmt::format("IMB's {} is no collective that collscope measures", name);
}

// `#bytes` and `t_max[usec]` become `bytes` and `t_max`.
std::vector<std::string> imb_columns(std::string_view header) {
  std::vector<std::string> columns;
  for (const std::string_view title : words_of(header))
    columns.emplace_back(without_prefix(title.substr(0, title.find('[')), "#"));
  return columns;
}

class ImbTable : public SizeTable {
 public:
  ImbTable(TableSite site, ImportedLaunch launch, Call call, Count blocks, std::string_view header)
      : SizeTable(std::move(site), std::move(launch), call, imb_columns(header)), blocks_(blocks) {
    // The slowest rank's time is nearest to our own sample.
    const bool wants_mean = site_.file.hints.statistic == Hints::Statistic::mean;
    time_title_ = is_stream()     ? "Msg/sec"
                  : has("t_pure") ? "t_pure"
                  : has("t")      ? "t"
                  : wants_mean    ? "t_avg"
                                  : "t_max";
    launch_.provenance.statistic = has("t_pure")
                                       ? "mean of the rank that is slowest while computing"
                                       : fmt::format("{} over ranks of each rank's mean",
                                                     time_title_ == "t_avg" ? "mean" : "maximum");
  }

  Part read(const TableLine& line) override {
    cells_ = words_of(line.text);
    if (cells_.empty() || !count_in(cells_[0])) return Part::none;
    const auto failure = std::ranges::find_if(cells_, [](std::string_view word) {
      return support::glob_matches("@(out-of-mem|time-out|int-over)*", word, true);
    });
    const bool has_failed = failure != cells_.end();
    if (!has_failed && cells_.size() > 1 && !is_figure(cells_[1])) return Part::none;
    const std::optional<Count> size = has("bytes") ? count_in(cell("bytes")) : 0;
    const bool is_whole =
        !line.is_cut_short && cells_.size() == columns_.size() && amount_in(cell(time_title_));
    if (!has_failed && !is_whole && line.follows_break && !line.is_cut_short) return Part::none;
    // With -multi 1, each group has a row of its own.
    const bool is_further_group = count_in(cell("Group")).value_or(0) > 0;
    const std::optional<Count> usable = has_failed || is_whole ? size : std::nullopt;
    if (is_stream() && !has_failed ? admit_rate(line, usable, row_time_ns())
                                   : admit(line, usable, has_failed || agrees_with_itself()))
      add(time_of_row(size.value_or(0), has_failed ? *failure : ""), is_further_group);
    return Part::row;
  }

 private:
  bool is_stream() const { return call_.collective == Collective::stream; }
  double row_time_ns() const {
    return is_stream() ? message_time_ns("Msg/sec", "Mbytes/sec") : time_ns(time_title_);
  }

  bool agrees_with_itself() const {
    return time_ns("t_min") <= time_ns("t_avg") && time_ns("t_avg") <= time_ns("t_max");
  }

  ImportedTime time_of_row(Count size, std::string_view failure) const {
    ImportedTime time{call_with_size(call_, size * blocks_), site_.file.hints.algorithm};
    if (!failure.empty()) {
      time.status = Status::skipped;
      time.reason = fmt::format("IMB gave up: {}", failure.substr(0, failure.find_first_of(".;")));
      return time;
    }
    if (amount_in(cell("defects")).value_or(0) > 0) {
      time.status = Status::wrong;
      time.reason = fmt::format("IMB found defects of {}", cell("defects"));
    }
    time.reported = {row_time_ns(), count_in(cell("repetitions")).value_or(0)};
    if (const std::optional<double> percent = amount_in(cell("overlap")))
      time.reported.overlap = {time_ns("t_ovrl"), time_ns("t_CPU"), share_of_percent(*percent)};
    return time;
  }

  // The groups' rows for one size become what IMB prints for them with -multi 0.
  void add(ImportedTime time, bool is_further_group) {
    if (!is_further_group || launch_.times.empty() || launch_.times.back().call != time.call)
      return launch_.times.push_back(std::move(time));
    ImportedTime& first = launch_.times.back();
    time.rows += first.rows;
    const double step_ns = time.reported.time_ns - first.reported.time_ns;
    if (time_title_ == "t_avg") {
      time.reported.time_ns = first.reported.time_ns + step_ns / static_cast<double>(time.rows);
    } else if (step_ns < 0) {
      time.reported = first.reported;
    }
    if (first.status > time.status) {
      time.status = first.status;
      time.reason = first.reason;
    }
    first = std::move(time);
  }

  Count blocks_;
};

class ImbTool : public LogTool {
 public:
  std::optional<std::size_t> header_in(std::string_view line) const override {
    const std::size_t repetitions = line.find("#repetitions");
    if (repetitions == std::string_view::npos || looks_like_data(line) ||
        !(contains(line, "[usec]") || contains(line, "Mbytes/sec"))) {
      return std::nullopt;
    }
    const std::size_t bytes = line.find("bytes");
    const std::size_t size =
        bytes > 0 && bytes < repetitions && line[bytes - 1] == '#' ? bytes - 1 : bytes;
    return std::min({line.find("Group "), size, repetitions});
  }

  Line read(std::string_view line) override {
    if (const Words words = words_from(line, "MPI Benchmark");
        contains(line, "Intel") && !words.empty() && words.back() == "part") {
      begin_run(words);
      return Line::banner;
    }
    if (const Words words = words_from(line, "Benchmarking "); words.size() == 2) {
      // Prose may have these words too. It counts only if a header of IMB follows.
      named_ = words[1];
      benchmark_ = {};
      is_in_head_ = false;
      return is_in_run_ || call_in_name(named_) ? Line::banner : Line::foreign;
    }
    if (contains(line, "entering MPI_Finalize")) {
      is_in_run_ = is_in_head_ = false;
      return Line::own;
    }
    return read_benchmark_line(line) || (is_in_head_ && read_head_line(line)) ? Line::own
                                                                              : Line::foreign;
  }

  std::unique_ptr<LogTable> open(std::string_view header, TableSite site) override {
    const Hints& hints = site.file.hints;
    const ImbBenchmark benchmark = std::exchange(benchmark_, {});
    const std::string name = std::exchange(named_, "");
    std::optional<Call> call = call_in_name(name);
    if (!name.empty() && !call) return left_out_table(why_not_imported(name), std::move(site));
    if (!call && contains(header, "Mbytes/sec") &&
        !is_point_to_point(hints.collective.value_or(Collective::allreduce))) {
      return left_out_table(
          "it is not known which of IMB's point-to-point benchmarks this is; import it by itself, "
          "with --collectives",
          std::move(site));
    }
    if (name == "Multi-Uniband")
      return left_out_table("Multi-Uniband's rate is that of one group alone", std::move(site));
    if (!call && !hints.collective)
      ask_for(site.place(), "which collective was measured", "--collectives");
    if (!call) call = {.collective = hints.collective.value_or(Collective{})};
    if (contains(header, "t_ovrl") && call->mode == Mode::blocking) call->mode = Mode::nonblocking;
    const std::int64_t ranks = benchmark.ranks > 0 ? benchmark.ranks : hints.ranks;
    if (ranks == 0 || ranks > support::max_ranks / benchmark.groups)
      ask_for(site.place(), "how many ranks ran", "--ranks");
    call->ranks = static_cast<int>(ranks);
    call->split.groups = static_cast<int>(benchmark.groups);
    if (is_between_two(call->collective)) call = among_pairs(*call, call->ranks);
    call->datatype = reduces(call->collective)
                         ? run_.reduced.value_or(hints.datatype.value_or(Datatype::float32))
                         : run_.moved.value_or(hints.datatype.value_or(Datatype::uint8));
    const bool is_whole = !has_blocks(call->collective) ||
                          (run_.is_before_2019 && call->collective == Collective::reduce_scatter);
    ImportedLaunch launch{
        .file = site.file.path, .provenance = {run_.tool}, .started = run_.started};
    if (!benchmark.mode.empty()) launch.settings.emplace_back("mode", benchmark.mode);
    if (contains(name, "_pure")) launch.settings.emplace_back("benchmark", "pure");
    launch.distinguish("idle_ranks", benchmark.idle_ranks);
    launch.distinguish("kernel", run_.kernel);
    launch.distinguish("options", run_.options);
    return std::make_unique<ImbTable>(std::move(site), std::move(launch), *call,
                                      is_whole ? 1 : ranks, header);
  }

  void end_log(const SourceFile& file, ImportResult& imported) override {
    if (is_in_run_ || has_unfinished_run_)
      imported.warn(file.path, "IMB's last line is missing, so its output may be truncated");
  }

 private:
  // `MPI Benchmarks 2019 Update 6, MPI-1 part`
  void begin_run(const Words& words) {
    has_unfinished_run_ = has_unfinished_run_ || is_in_run_;
    is_in_run_ = is_in_head_ = true;
    run_ = {};
    const auto word = std::ranges::find_if(words, [](std::string_view it) {
      return is_digit(it[it.size() > 1 && it[0] == 'V' ? 1 : 0]);
    });
    if (word == words.end()) return;
    const std::string version = support::split(without_prefix(*word, "V"), ',').front();
    run_.tool = "IMB " + version;
    run_.is_before_2019 = count_in(support::split(version, '.').front()).value_or(2019) < 2019;
  }

  bool read_benchmark_line(std::string_view line) {
    const auto count_at = [](const Words& words, std::size_t at) {
      return count_in(words[at].substr(0, words[at].find(';'))).value_or(0);
    };
    if (const Words words = words_from(line, "processes = "); words.size() > 2) {
      benchmark_.ranks = count_at(words, 2);
    } else if (const Words rest = words_from(line, "( "); rest.size() < 5) {
      const Words mode = words_from(line, "MODE: ");
      if (mode.size() != 2 || !mode[1].ends_with("AGGREGATE")) return false;
      benchmark_.mode = support::to_lower(mode[1]);
    } else if (rest[2] == "groups") {
      benchmark_.groups = std::max<std::int64_t>(count_at(rest, 1), 1);
      benchmark_.ranks = count_at(rest, 4);
    } else if (rest[2] == "additional") {
      benchmark_.idle_ranks = rest[1];
    } else {
      return false;
    }
    return true;
  }

  // IMB's own lines are comments.
  bool read_head_line(std::string_view line) {
    const auto value = [&] { return joined(words_of(line.substr(line.find(" : ") + 3))); };
    const bool has_value = contains(line, " : ");
    if (has_value && contains(line, "MPI_Datatype")) {
      (contains(line, "reductions") ? run_.reduced : run_.moved) =
          if_known(parse_fixed_width, value());
    } else if (has_value && contains(line, "Date ")) {
      run_.started = value();
    } else if (has_value && contains(line, "Release ")) {
      run_.kernel = value();
    } else if (!contains(line, "#") || looks_like_data(line)) {
      return false;
    } else if (const std::optional<LoggedCommand> command = command_in(line)) {
      run_.options = command->given({"-off_cache", "-root_shift", "-sync", "-imb_barrier", "-map",
                                     "-mem_alloc_type", "-window_size"});
    }
    return true;
  }

  ImbRun run_;
  ImbBenchmark benchmark_;
  std::string named_;
  bool is_in_run_ = false;
  bool is_in_head_ = false;
  bool has_unfinished_run_ = false;
};

}  // namespace

std::unique_ptr<LogTool> imb_tool() {
  return std::make_unique<ImbTool>();
}

}  // namespace collscope::importers
