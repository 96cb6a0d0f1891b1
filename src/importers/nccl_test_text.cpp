// The printed output of nccl-tests, in each layout since 2017. The header says which columns there
// are: size, count, type, perhaps an op and a root, and then one group out of place and one in
// place, each of time, two bandwidths, a check and perhaps more.
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "importers/log_lines.hpp"
#include "importers/nccl_test.hpp"

namespace collscope {
namespace {

struct NcclLayout {
  bool has_root = false;
  std::size_t groups = 0;
  std::size_t group_width = 0;
  bool counts_wrong = false;
  double unit_ns = 1e3;
};

std::optional<NcclLayout> layout_in(const Words& titles) {
  const auto is_time = [](std::string_view title) { return title == "time" || title == "cputime"; };
  const auto has = [&](std::string_view title) { return std::ranges::count(titles, title) > 0; };
  const auto groups = static_cast<std::size_t>(std::ranges::count_if(titles, is_time));
  if (groups == 0 || groups > 2 || !has("algbw") || !has("busbw") || !has("type")) {
    return std::nullopt;
  }
  const auto after =
      titles.end() - std::ranges::find_if(titles, is_time) - (has("timestamp") ? 1 : 0);
  if (after < static_cast<std::ptrdiff_t>(4 * groups)) return std::nullopt;
  return NcclLayout{has("root"), groups, after / groups, has("#wrong"),
                    titles[0] == "bytes" ? 1e6 : 1e3};
}

class NcclTextReader {
 public:
  NcclTextReader(const SourceFile& file, Harvest& harvest) : file_(file), harvest_(harvest) {}

  bool read() {
    for (LogLines line(file_.text); line.next();) {
      read_message(line.nccl_message());
      const Words& words = line.words();
      if (words.empty()) continue;
      if (line.is_banner()) {
        end_test();
        drop_stillborn_test();
      }
      if (const std::optional<NcclLayout> layout = layout_in(words)) {
        end_test();
        is_recognised_ = true;
        line.is_cut_short();
        layout_ = layout;
        test_.has_host_times = contains(line.text(), "cputime");
      } else if (layout_ && !line.is_comment() && amount_in(words[0])) {
        read_row(line);
      } else {
        read_other(line);
      }
    }
    end_test();
    drop_stillborn_test();
    return is_recognised_;
  }

 private:
  // `NCCL version 2.28.9+cuda12.9`, `NCCL_ALGO set by environment to Ring`.
  void read_message(std::string_view message) {
    const Words words = words_of(message);
    if (words.size() > 2 && words[0] == "NCCL" && words[1] == "version") {
      test_.nccl_version = split(words[2], '+').front();
    } else if (words.size() > 5 && contains(message, " set by environment to ")) {
      const std::string_view value = words[5];
      test_.environment[std::string(words[0])] =
          value.substr(0, value.size() - (value.ends_with('.') ? 1 : 0));
    }
  }

  void read_other(const LogLines& line) {
    const Words& words = line.words();
    if (contains(line.text(), "Out of bounds values")) {
      test_.has_failed = words.back() == "FAILED";
      return end_test(true);
    }
    read_message(line.text());
    if (words[0] == "nccl-tests") {
      test_.version = word_after(words, "version");
      const std::string_view code = words.back().substr(words.back().find('=') + 1);
      if (const auto number = count_in(code)) test_.nccl_version = nccl_version_text(*number);
    } else if (words[0] == "nThread") {
      test_.graph_launches = count_in(word_after(words, "graph:")).value_or(0);
      const Words aggregation(std::ranges::find(words, "agg"), words.end());
      test_.aggregated_calls = count_in(word_after(aggregation, "iters:")).value_or(1);
      // The first `iters:` is the warm-up's.
      const auto first = std::ranges::find(words, "iters:");
      if (first == words.end()) return;
      iterations_ = count_in(word_after(Words(first + 1, words.end()), "iters:")).value_or(0);
    } else if (line.is_comment() && words[0] == "Rank") {
      read_rank(words);
    } else if (!layout_ && !contains(line.text(), "concluded")) {
      // A banner names the program, and so does a command that the job script echoed.
      for (const std::string_view word : words) {
        if (word.ends_with("_perf") || word.ends_with("_perf_mpi")) {
          test_.program = word.substr(word.rfind('/') + 1);
        }
      }
    }
  }

  // `Rank 0 Group 0 Pid 12 on host device 0 [0000:1b:00] NVIDIA H100`
  void read_rank(const Words& words) {
    const std::optional<std::int64_t> rank = count_in(word_after(words, "Rank"));
    const std::int64_t group = count_in(word_after(words, "Group")).value_or(0);
    test_.communicators = std::max(test_.communicators, group + 1);
    if (!rank || group > 0 || word_after(words, "on").empty()) return;
    test_.hosts[*rank] = word_after(words, "on");
    const auto bus = std::ranges::find_if(words, [](auto word) { return word.ends_with(']'); });
    if (bus != words.end()) test_.gpu = fmt::format("{}", fmt::join(bus + 1, words.end(), " "));
  }

  // A row is printed in pieces, and NCCL's messages get between them.
  void read_row(LogLines& line) {
    const Words& words = line.words();
    const bool opens_row = words.size() > 2 && count_in(words[0]) && count_in(words[1]) &&
                           std::isalpha(static_cast<unsigned char>(words[2][0])) != 0;
    if (opens_row) drop_pieces();
    if (!opens_row && pieces_.empty()) {
      if (words.size() < 3) harvest_.warn(file_.path, incomplete_row(line));
      return;
    }
    pieces_.append(" ").append(line.text());
    unfinished_ = incomplete_row(line);
    if (opens_row && line.is_cut_short()) return;
    if (layout_ && take_row(words_of(pieces_), *layout_)) pieces_.clear();
  }

  bool take_row(const Words& cells, const NcclLayout& layout) {
    const bool has_op =
        cells.size() > 3 && std::isalpha(static_cast<unsigned char>(cells[3][0])) != 0;
    const std::size_t first = 3 + (has_op ? 1 : 0) + (layout.has_root ? 1 : 0);
    if (cells.size() < first + layout.groups * layout.group_width) return false;
    for (std::size_t group = 0; group < layout.groups; ++group) {
      const std::size_t at = first + group * layout.group_width;
      const std::optional<double> time = amount_in(cells[at]);
      if (!time) continue;
      const double algbw = amount_in(cells[at + 1]).value_or(0);
      const double wrong = layout.counts_wrong ? amount_in(cells[at + 3]).value_or(0) : 0;
      const Count root = layout.has_root ? count_in(cells[first - 1]).value_or(-1) : -1;
      test_.rows.push_back({count_in(cells[0]).value_or(0), std::string(cells[2]),
                            std::string(has_op ? cells[3] : ""), static_cast<int>(root), group == 1,
                            *time * layout.unit_ns,
                            algbw < 0.5 ? 0 : amount_in(cells[at + 2]).value_or(0) / algbw,
                            static_cast<std::int64_t>(wrong), iterations_});
      if (group == 1 && layout.counts_wrong && amount_in(cells[first + 3])) {
        test_.rows.back().is_checked_in_place = amount_in(cells[at + 3]).has_value();
      }
    }
    return true;
  }

  void drop_pieces() {
    if (!std::exchange(pieces_, "").empty()) harvest_.warn(file_.path, unfinished_);
  }

  void drop_stillborn_test() {
    if (test_.hosts.empty()) return;
    is_recognised_ = true;
    harvest_.warn(file_.path, "left out a test of nccl-tests that ended before its table");
    test_ = {};
  }

  void end_test(bool has_footer = false) {
    if (!layout_) return;
    drop_pieces();
    if (!has_footer) {
      harvest_.warn(file_.path,
                    "the output of nccl-tests is truncated; its complete rows are kept");
    }
    add_nccl_test(std::exchange(test_, {}), file_, harvest_);
    layout_.reset();
  }

  const SourceFile& file_;
  Harvest& harvest_;
  bool is_recognised_ = false;
  NcclTest test_;
  std::int64_t iterations_ = 0;
  std::optional<NcclLayout> layout_;
  // Of the row being read, and the warning if no more come.
  std::string pieces_;
  std::string unfinished_;
};

}  // namespace

bool read_nccl_tests_text(const SourceFile& file, Harvest& harvest) {
  return NcclTextReader(file, harvest).read();
}

}  // namespace collscope
