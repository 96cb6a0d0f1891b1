#include "formats/importers/nccl_test_layout.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace collscope::importers {
namespace {

bool names_a_type(std::string_view word) {
  return support::glob_matches("@(float*|int*|uint*|half|double|char|bf*|fp*|f8*)", word, true);
}

bool has_op_cell(const Words& cells) {
  return cells.size() > 3 && is_letter(cells[3][0]);
}

// A check is a count, an error or N/A. rccl-tests marks an error that is too large with a star.
bool is_check(std::string_view cell) {
  return cell == "N/A" || amount_in(cell.substr(0, cell.find('*')));
}

}  // namespace

std::optional<std::size_t> nccl_header_in(std::string_view line) {
  if (!contains(line, "busbw")) return std::nullopt;
  const std::string_view before = line.substr(0, line.find(" type"));
  const std::size_t size = before.rfind("size");
  const std::size_t start = size < before.size() ? size : before.rfind("bytes");
  const bool is_header = start < before.size() && layout_of_header(line.substr(start));
  return is_header ? std::optional(start) : std::nullopt;
}

std::optional<std::size_t> nccl_row_in(std::string_view line) {
  const Words words = words_of(line);
  for (std::size_t i = 2; i < words.size(); ++i) {
    if (is_letter(words[i][0]) && count_in(words[i - 1]) && count_in(words[i - 2]) &&
        names_a_type(words[i])) {
      return words[i - 2].begin() - line.begin();
    }
  }
  return std::nullopt;
}

std::optional<NcclLayout> layout_of_header(std::string_view header) {
  Words titles = words_of(header);
  for (std::string_view& title : titles) title = title.substr(0, title.find('('));
  std::erase(titles, "");
  const auto has = [&](std::string_view title) { return std::ranges::count(titles, title) > 0; };
  std::vector<std::size_t> starts;
  for (std::size_t i = 3; i + 2 < titles.size() && starts.size() < 2; ++i) {
    if ((titles[i] == "time" || titles[i] == "cputime") && titles[i + 1] == "algbw" &&
        titles[i + 2] == "busbw") {
      starts.push_back(i);
    }
  }
  if (starts.empty() || titles[2] != "type" || looks_like_data(header)) return std::nullopt;
  // People delete the checks. A single group without one is some other program's imitation.
  const std::string_view check = starts[0] + 3 < titles.size() ? titles[starts[0] + 3] : "";
  const std::size_t width = starts.size() == 2 ? starts[1] - starts[0] : 4;
  if (width > 3 && !support::glob_matches("@(*wrong|error|res)", check, true)) return std::nullopt;
  return NcclLayout{.has_op = has("redop") || has("op"),
                    .has_root = has("root"),
                    .groups = starts.size(),
                    .group_width = width,
                    .counts_wrong = check.ends_with("wrong"),
                    .has_host_times = has("cputime"),
                    .has_p99 = has("i_p99") && width == 8,
                    .is_in_milliseconds = titles[0] == "bytes"};
}

std::optional<NcclLayout> layout_of_row(std::string_view row) {
  const Words cells = words_of(row);
  const std::size_t figures = cells.size() - (has_op_cell(cells) ? 4 : 3);
  if (figures != 8 && figures != 9) return std::nullopt;
  const NcclLayout layout{.has_op = has_op_cell(cells),
                          .has_root = figures == 9,
                          .counts_wrong = !contains(cells[cells.size() - 5], "e")};
  return read_nccl_row(cells, layout) ? std::optional(layout) : std::nullopt;
}

std::optional<NcclTestRow> read_nccl_row(const Words& cells, const NcclLayout& layout) {
  const std::size_t first = 3 + (has_op_cell(cells) ? 1 : 0) + (layout.has_root ? 1 : 0);
  if (cells.size() < first + layout.groups * layout.group_width) return std::nullopt;
  const Count root = layout.has_root ? count_in(cells[first - 1]).value_or(-1) : -1;
  NcclTestRow row{count_in(cells[0]).value_or(0), count_in(cells[1]).value_or(0),
                  std::string(cells[2]), std::string(has_op_cell(cells) ? cells[3] : ""),
                  static_cast<int>(root)};
  for (std::size_t group = 0; group < layout.groups; ++group) {
    const auto cell =
        cells.begin() + static_cast<std::ptrdiff_t>(first + group * layout.group_width);
    std::optional<Printed> time = printed_in(cell[0]);
    const std::string_view check = layout.group_width > 3 ? cell[3] : "N/A";
    if (!time || !is_check(check)) return std::nullopt;
    if (layout.is_in_milliseconds) time = {time->value * 1e3, time->error * 1e3};
    const std::int64_t wrong = layout.counts_wrong ? std::llround(amount_in(check).value_or(0)) : 0;
    row.halves.push_back({group == 1, *time, printed_in(cell[1]), printed_in(cell[2]),
                          check != "N/A", wrong,
                          layout.has_p99 ? amount_in(cell[6]) : std::nullopt});
  }
  return row;
}

}  // namespace collscope::importers
