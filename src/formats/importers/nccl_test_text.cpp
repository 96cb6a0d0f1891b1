// The printed output of nccl-tests and rccl-tests.
#include <algorithm>

#include <fmt/format.h>

#include "formats/importers/nccl_test_layout.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

// `NCCL version 2.28.9+cuda12.9`, `RCCL version : 2.25.1-HEAD:0a1b2c3`
bool read_library_version(std::string_view text, NcclTest& test) {
  const Words words = words_from(text, "CCL version ");
  if (words.size() < 3) return false;
  const std::string_view version = words[words[2] == ":" && words.size() > 3 ? 3 : 2];
  const std::size_t end = version.find_first_not_of("0123456789.");
  const bool is_rccl = contains(text, "RCCL version ");
  // Prose has the same words, but not the build's suffix.
  if (end == 0 || (!is_rccl && !contains(version, "+"))) return false;
  test.nccl_version = version.substr(0, end);
  test.is_rccl = is_rccl || contains(version, "+hip");
  return true;
}

// `NCCL_ALGO set by environment to Ring`
void read_nccl_message(std::string_view message, NcclTest& test) {
  const Words words = words_of(message);
  if (words.size() > 5 && contains(message, " set by environment to ")) {
    test.environment[std::string(words[0])] = without_suffix(words[5], ".");
  } else if (words.size() > 2 && words[0] == "Using" && words[1] == "network") {
    test.network = joined({words.begin() + 2, words.end()});
  } else {
    read_library_version(message, test);
  }
}

class NcclTable : public LogTable {
 public:
  NcclTable(NcclTest test, NcclLayout layout, bool is_in_place, bool has_banner, TableSite site)
      : test_(std::move(test)),
        layout_(layout),
        is_in_place_(is_in_place),
        has_banner_(has_banner),
        site_(std::move(site)) {}

  // A row is printed in pieces, and NCCL's messages get between them.
  Part read(const TableLine& line) override {
    if (contains(line.text, "Out of bounds values") || contains(line.text, "Avg bus bandwidth")) {
      test_.has_failed = contains(line.text, "Out of bounds") && contains(line.text, "FAILED");
      has_footer_ = true;
      return Part::footer;
    }
    if (read_library_version(line.text, test_)) return Part::row;
    const Words words = words_of(line.text);
    const bool is_figure = !words.empty() && (amount_in(words[0]) || words[0] == "N/A");
    if (const std::optional<std::size_t> start = nccl_row_in(line.text)) {
      drop_pieces();
      pieces_ = line.text.substr(*start);
      pieces_line_ = line;
      if (nccl_row_in(line.text.substr(*start + words_of(pieces_)[0].size())))
        site_.leave_out_row("it stands on the same line as another row", line.number);
      if (line.is_cut_short) return Part::row;
    } else if (is_figure && !pieces_.empty()) {
      pieces_.append(" ").append(line.text);
    } else if (is_figure && line.is_cut_short && !line.follows_break) {
      site_.leave_out_row(garbled_row, line.number);
      return Part::row;
    } else {
      is_between_cycles_ = is_between_cycles_ || contains(line.text, " cycle.");
      return Part::none;
    }
    if (std::optional<NcclTestRow> row = read_nccl_row(words_of(pieces_), layout_)) {
      pieces_.clear();
      add(std::move(*row));
    }
    return Part::row;
  }

  bool read_message(std::string_view message) override {
    read_nccl_message(message, test_);
    return true;
  }

  std::optional<ImportedLaunch> finish() override {
    drop_pieces();
    if (site_.follows_empty_table && has_adjacent_repeats_) {
      site_.leave_out_rows(mixed_rows, std::ssize(test_.rows));
      return std::nullopt;
    }
    const auto warn = [&](const std::string& text) {
      site_.imported.warn(site_.file.path,
                          fmt::format("the table at line {} {}", site_.line, text));
    };
    if (!has_footer_ && !test_.rows.empty()) warn("has no footer, so it may be truncated");
    if (has_adjacent_repeats_ && has_banner_)
      warn("measures sizes more than once; the middle time of each is taken");
    return launch_of(std::move(test_), site_);
  }

 private:
  // One run repeats sizes only with -N or -i 0, and then without other text between its rows.
  void add(NcclTestRow row) {
    row.line = pieces_line_.number;
    if (layout_.groups == 1) row.halves[0].in_place = is_in_place_;
    const auto [last, is_first] = last_sizes_.try_emplace({row.type, row.op, row.root}, -1);
    const bool goes_on = !pieces_line_.follows_break || std::exchange(is_between_cycles_, false);
    // Sizes too small for a block of each rank are all printed as 0.
    const bool is_repeat = row.bytes <= last->second && !(last->second == 0 && goes_on);
    has_adjacent_repeats_ = has_adjacent_repeats_ || (is_repeat && goes_on);
    has_ended_ = has_ended_ || (is_repeat && !(goes_on && has_banner_));
    if (has_ended_) return site_.leave_out_row(stray_row, row.line);
    last->second = row.bytes;
    site_.imported.account.see();
    test_.rows.push_back(std::move(row));
  }

  void drop_pieces() {
    if (!std::exchange(pieces_, "").empty()) site_.leave_out_row(garbled_row, pieces_line_.number);
  }

  NcclTest test_;
  NcclLayout layout_;
  bool is_in_place_;
  bool has_banner_;
  TableSite site_;
  std::string pieces_;
  // Its text is no longer valid.
  TableLine pieces_line_;
  std::map<std::tuple<std::string, std::string, int>, Count> last_sizes_;
  bool has_adjacent_repeats_ = false;
  bool is_between_cycles_ = false;
  bool has_ended_ = false;
  bool has_footer_ = false;
};

class NcclTestsTool : public LogTool {
 public:
  std::optional<std::size_t> header_in(std::string_view line) const override {
    return nccl_header_in(line);
  }

  std::optional<std::size_t> first_row_in(std::string_view line) const override {
    const std::optional<std::size_t> start = nccl_row_in(line);
    return start && layout_of_row(line.substr(*start)) ? start : std::nullopt;
  }

  Line read(std::string_view line) override {
    if (read_banner(line)) return Line::banner;
    if (const Words words = words_from(line, "Rank "); read_rank(words)) {
      // In a shortened log, the list of ranks is the first sign of a new test.
      return ranks_.size() == 1 && stage_ == Stage::none ? Line::banner : Line::own;
    }
    if (!ranks_.empty() &&
        (contains(line, "...") || contains(line, "\u2026") || contains(line, "snip")))
      test_.may_have_more_ranks = true;
    if (contains(line, "-place")) placements_ = line;
    if (contains(line, "rccl-tests: Version")) test_.is_rccl = true;
    if (contains(line, "Blocking Enabled")) test_.is_blocking = true;
    constexpr std::array marks{"  in-place",        "out-of-place ",       "(GB/s) ",
                               "Using devices",     "Avg bus bandwidth",   "Out of bounds values",
                               "test concluded: ",  "rccl-tests: Version", "Errors with asterisks",
                               "Blocking Enabled: "};
    const bool is_own = std::ranges::any_of(marks, [&](auto mark) { return contains(line, mark); });
    // A remark that happens to have those words and figures is still reported.
    return (is_own && !looks_like_data(line)) || read_library_version(line, test_) ? Line::own
                                                                                   : Line::foreign;
  }

  void read_message(std::string_view message) override { read_nccl_message(message, test_); }

  std::unique_ptr<LogTable> open(std::string_view first, TableSite site) override {
    const bool has_banner = std::exchange(stage_, Stage::none) == Stage::options;
    NcclTest test = take_test();
    const std::string placements = std::exchange(placements_, "");
    const std::optional<NcclLayout> titled = layout_of_header(first);
    const NcclLayout layout = titled ? *titled : layout_of_row(first).value_or(NcclLayout{});
    const bool is_in_place = !contains(placements, "out-of-place");
    if (layout.groups == 1 && is_in_place != contains(placements, "in-place")) {
      return left_out_table("it has one time, and no line above it says whether that is in place",
                            std::move(site));
    }
    if (std::exchange(follows_other_test_, false)) site.follows_empty_table = true;
    test.command = site.preamble.command;
    if (!has_banner) {
      test.gpus_per_process *= gpu_count(test.command.value_of({"-g", "--ngpus"})) *
                               gpu_count(test.command.value_of({"-t", "--nthreads"}));
    }
    test.has_host_times = layout.has_host_times;
    test.has_op_and_root_columns = layout.has_op && layout.has_root;
    return std::make_unique<NcclTable>(std::move(test), layout, is_in_place, has_banner,
                                       std::move(site));
  }

  void end_log(const SourceFile& file, ImportResult& imported) override {
    const int unfinished = tests_without_table_ + (stage_ == Stage::none && ranks_.empty() ? 0 : 1);
    if (unfinished == 0) return;
    imported.warn(file.path, fmt::format("{} of nccl-tests began, and no header of its own follows",
                                         support::plural(unfinished, "test")));
  }

 private:
  // The lines that open a test come in this order, and older releases lack the first two.
  enum class Stage : std::uint8_t { none, version, name, options };

  static std::int64_t gpu_count(std::string_view word) {
    return std::clamp<std::int64_t>(count_in(word).value_or(1), 1, 1024);
  }

  void enter(Stage stage) {
    if (stage <= stage_ || !ranks_.empty()) {
      ++tests_without_table_;
      follows_other_test_ = true;
      take_test();
    }
    stage_ = stage;
  }

  bool read_banner(std::string_view line) {
    if (const Words words = words_from(line, "ccl-tests version ");
        contains(line, "-library=") && !words.empty()) {
      enter(Stage::version);
      test_.version = word_after(words, "version");
      test_.is_rccl = contains(line, "rccl-tests version");
      const std::string_view code = words.back().substr(words.back().find('=') + 1);
      if (const auto number = count_in(code)) test_.nccl_version = nccl_version_text(*number);
    } else if (const Words name = words_from(line, "test starting: "); name.size() == 3) {
      enter(Stage::name);
      test_.program = name[2];
    } else if (const Words options = words_from(line, "nThread ");
               count_in(word_after(options, "nThread"))) {
      enter(Stage::options);
      read_options(options);
    } else {
      return false;
    }
    return true;
  }

  void read_options(const Words& words) {
    test_.gpus_per_process = gpu_count(words[1]) * gpu_count(word_after(words, "nGpus"));
    test_.graph_launches = count_in(word_after(words, "graph:")).value_or(0);
    const Words aggregation(std::ranges::find(words, "agg"), words.end());
    test_.aggregated_calls = count_in(word_after(aggregation, "iters:")).value_or(1);
    // The first `iters:` is the warm-up's.
    const auto first = std::ranges::find(words, "iters:");
    if (first == words.end()) return;
    test_.iterations = count_in(word_after(Words(first + 1, words.end()), "iters:")).value_or(0);
  }

  // `Rank 0 Group 0 Pid 12 on host device 0 [0000:1b:00] NVIDIA H100`
  bool read_rank(const Words& words) {
    const std::optional<std::int64_t> rank = count_in(word_after(words, "Rank"));
    const std::string_view host = word_after(words, "on");
    if (!rank || *rank >= support::max_ranks || host.empty() ||
        !count_in(word_after(words, "device")))
      return false;
    // A second list belongs to the next test.
    if (*rank == 0 && ranks_.contains(0)) enter(Stage::none);
    const std::int64_t group = count_in(word_after(words, "Group")).value_or(0);
    ranks_[*rank] = group;
    test_.may_have_more_ranks = false;
    if (group == 0) test_.hosts[*rank] = host;
    const auto bus = std::ranges::find_if(words, [](auto word) { return word.ends_with(']'); });
    if (bus != words.end()) test_.gpu = joined({bus + 1, words.end()});
    return true;
  }

  NcclTest take_test() {
    NcclTest test = std::exchange(test_, {});
    if (ranks_.empty()) return test;
    for (const auto& [rank, group] : ranks_)
      test.communicators = std::max(test.communicators, group + 1);
    const std::int64_t all = ranks_.rbegin()->first + 1;
    test.listed_ranks =
        all == std::ssize(ranks_) ? std::ssize(test.hosts) : all / test.communicators;
    ranks_.clear();
    return test;
  }

  NcclTest test_;
  Stage stage_ = Stage::none;
  // The group of each listed rank.
  std::map<std::int64_t, std::int64_t> ranks_;
  std::string placements_;
  int tests_without_table_ = 0;
  bool follows_other_test_ = false;
};

}  // namespace

std::unique_ptr<LogTool> nccl_tests_tool() {
  return std::make_unique<NcclTestsTool>();
}

}  // namespace collscope::importers
