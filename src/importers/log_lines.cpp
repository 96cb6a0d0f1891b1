#include "importers/log_lines.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

namespace collscope {
namespace {

constexpr std::string_view blanks = " \t\f\v";
constexpr std::string_view digits = "0123456789";
constexpr auto nowhere = std::string_view::npos;

void remove_colours(std::string& line) {
  if (line.find('\x1b') == nowhere) return;
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] != '\x1b' || line[i + 1] != '[') {
      plain += line[i];
    } else if (i = line.find_first_not_of("0123456789;?", i + 2); i == nowhere) {
      break;
    }
  }
  line = std::move(plain);
}

// srun's `12: `, Hydra's `[12] `, and Open MPI's `[1,12]<stdout>:`.
std::string_view without_rank_prefix(std::string_view line) {
  if (line.starts_with('[')) {
    const std::size_t tag = line.substr(0, 200).find("<stdout>:");
    if (tag != nowhere) return line.substr(tag + 9);
    const std::size_t end = line.find_first_not_of(digits, 1);
    return end != nowhere && end > 1 && line[end] == ']' ? line.substr(end + 1) : line;
  }
  const std::size_t first = line.find_first_not_of(' ');
  const std::size_t end = line.find_first_not_of(digits, first);
  const bool is_label = end != nowhere && end > first && line[end] == ':' &&
                        (end + 1 == line.size() || line[end + 1] == ' ');
  return is_label ? line.substr(end + 1) : line;
}

}  // namespace

Words words_of(std::string_view text) {
  constexpr std::size_t most = 256;
  Words words;
  std::size_t start = 0;
  while ((start = text.find_first_not_of(blanks, start)) != nowhere && words.size() < most) {
    words.push_back(text.substr(start, text.find_first_of(blanks, start) - start));
    start += words.back().size();
  }
  return words;
}

std::optional<double> amount_in(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool is_whole = error == std::errc{} && end == word.data() + word.size();
  return is_whole && value >= 0 && value < 1e18 ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> count_in(std::string_view word) {
  const std::optional<double> value = amount_in(word);
  if (!value || *value != std::floor(*value) || *value > 0x1p40) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::string_view word_after(const Words& words, std::string_view key) {
  const auto found = std::ranges::find(words, key);
  return words.end() - found > 1 ? found[1] : std::string_view();
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != nowhere;
}

bool LogLines::next() {
  while (!rest_.empty()) {
    const std::size_t end = rest_.find('\n');
    line_ = rest_.substr(0, end);
    is_ended_ = end != nowhere;
    rest_.remove_prefix(is_ended_ ? end + 1 : rest_.size());
    ++number_;
    std::erase(line_, '\0');
    remove_colours(line_);
    text_ = without_rank_prefix(line_);
    take_nccl_message();
    text_ = text_.substr(0, text_.find_last_not_of(blanks) + 1);
    const std::size_t first = text_.find_first_not_of(blanks);
    is_comment_ = first != nowhere && text_[first] == '#';
    words_ = words_of(is_comment_ ? text_.substr(first + 1) : text_);
    if (!words_.empty() || !nccl_message_.empty()) return true;
  }
  return false;
}

// A message reads `HOST:PID:THREAD [GPU] NCCL INFO ...`, and may start in the middle of a row,
// with nothing between the row's last digit and the host.
void LogLines::take_nccl_message() {
  nccl_message_ = {};
  const std::size_t mark = std::min(text_.find(" NCCL INFO "), text_.find(" NCCL WARN "));
  if (mark == nowhere) return;
  nccl_message_ = text_.substr(mark + 11);
  const std::size_t origin_end = text_.rfind(" [", mark);
  const std::size_t origin =
      origin_end == nowhere || origin_end == 0 ? 0 : text_.find_last_of(blanks, origin_end - 1) + 1;
  const std::string_view glued = text_.substr(origin, text_.find(':', origin) - origin);
  if (text_.find_first_not_of(blanks) == origin) {
    if (hosts_.size() < 1U << 16U) hosts_.emplace(glued);
    text_ = {};
    return;
  }
  std::size_t row_part = glued.starts_with("N/A") ? 3 : glued.find_first_not_of("0123456789-.");
  for (std::size_t skipped = 0; skipped < std::min<std::size_t>(glued.size(), 32); ++skipped) {
    if (!hosts_.contains(glued.substr(skipped))) continue;
    row_part = skipped;
    break;
  }
  text_ = text_.substr(0, origin + std::min(row_part, glued.size()));
}

bool LogLines::is_banner() const {
  if (words_.empty()) return false;
  return (is_comment_ && (words_[0] == "OSU" || words_[0] == "nccl-tests" ||
                          words_[0] == "Benchmarking" || contains(text_, "MPI Benchmark"))) ||
         words_[0] == "nThread";
}

bool LogLines::is_cut_short() {
  return text_.size() < std::exchange(row_width_, text_.size()) && !is_ended_;
}

std::string incomplete_row(const LogLines& line) {
  return fmt::format("line {} is truncated or garbled, and is left out; complete rows are kept",
                     line.number());
}

}  // namespace collscope
