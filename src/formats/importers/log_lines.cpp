#include "formats/importers/log_lines.hpp"

#include <algorithm>
#include <array>

#include "formats/parsing/nccl_origin.hpp"

namespace collscope::importers {
namespace {

constexpr auto nowhere = std::string_view::npos;

// The length of what the text starts with, if that only separates words: the no-break and fixed
// spaces of web pages, and Markdown's marks for tables, code and bold type.
std::size_t separator_bytes(std::string_view text) {
  constexpr std::array<std::string_view, 13> separators{
      "\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u202f", "\u200b",
      "&nbsp;", "<br>",   "<br/>",  "|",      "`",      "**"};
  const auto* found = std::ranges::find_if(
      separators, [&](std::string_view separator) { return text.starts_with(separator); });
  return found == separators.end() ? 0 : found->size();
}

void assign_plain(std::string& plain, std::string_view line) {
  constexpr std::string_view marks("\0\x1b\\\xc2\xe2&<|`*", 10);
  plain.clear();
  while (true) {
    const std::size_t mark = std::min(line.find_first_of(marks), line.size());
    plain += line.substr(0, mark);
    line.remove_prefix(mark);
    if (line.empty()) return;
    std::size_t taken = 1;
    if (line.starts_with("\x1b[")) {
      taken = std::min(line.find_first_not_of("0123456789;?", 2), line.size() - 1) + 1;
    } else if (const std::size_t bytes = separator_bytes(line); bytes > 0) {
      plain += ' ';
      taken = bytes;
    } else if (line[0] == '\\' && line.size() > 1 && contains("#_[]()<>*-.", line.substr(1, 1))) {
      plain += line[taken++];
    } else if (line[0] != '\0') {
      plain += line[0];
    }
    line.remove_prefix(taken);
  }
}

}  // namespace

void LogLines::go_to(LogPart part) {
  rest_ = part.text;
  number_ = part.first_line - 1;
}

bool LogLines::next() {
  if (rest_.empty()) return false;
  const std::size_t end = std::min(rest_.find('\n'), rest_.size());
  source_ = rest_.substr(0, end + 1);
  rest_.remove_prefix(source_.size());
  ++number_;
  assign_plain(line_, source_.substr(0, end));
  // Docker, notebooks and strace keep each line as a quoted string, with more after it.
  text_ = std::string_view(line_).substr(0, std::min(line_.find("\\r\\n\""), line_.find("\\n\"")));
  take_nccl_message();
  text_ = text_.substr(0, text_.find_last_not_of(blanks) + 1);
  return true;
}

// A message reads `HOST:PID:THREAD [GPU] NCCL INFO ...`, and may start in the middle of a row,
// with nothing between the row's last digit and the host.
void LogLines::take_nccl_message() {
  nccl_message_ = {};
  const std::size_t mark = std::min(text_.find(" NCCL INFO "), text_.find(" NCCL WARN "));
  if (mark == nowhere) return;
  nccl_message_ = text_.substr(mark + 11);
  const NcclOrigin origin = last_nccl_origin(text_.substr(0, mark));
  const std::string_view before(text_.begin(),
                                origin.word.empty() ? text_.begin() : origin.word.begin());
  const std::string_view glued = origin.word.substr(0, origin.word.find(':'));
  // Cells stand two blanks apart, and a launcher's prefix is followed by one at most.
  const bool is_in_row = (before.ends_with("  ") && before.find_first_not_of(blanks) != nowhere) ||
                         looks_like_data(before);
  if (!is_in_row) {
    if (hosts_.size() < 1U << 16U) hosts_.emplace(origin.host);
    text_ = {};
    return;
  }
  std::size_t row_part = glued.starts_with("N/A") ? 3 : glued.find_first_not_of("0123456789-.");
  for (std::size_t skipped = 0; skipped < std::min<std::size_t>(glued.size(), 32); ++skipped) {
    if (!hosts_.contains(glued.substr(skipped))) continue;
    row_part = skipped;
    break;
  }
  text_ = text_.substr(0, before.size() + std::min(row_part, glued.size()));
}

}  // namespace collscope::importers
