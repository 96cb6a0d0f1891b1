#include "formats/parsing/words.hpp"

#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collscope {

Words words_of(std::string_view text) {
  return split_words(
      text, [](char c) { return std::ranges::find(blanks, c) != blanks.end(); }, 256);
}

Words words_from(std::string_view text, std::string_view key) {
  return words_of(text.substr(std::min(text.find(key), text.size())));
}

std::string_view word_after(const Words& words, std::string_view key) {
  const auto found = std::ranges::find(words, key);
  return words.end() - found > 1 ? found[1] : std::string_view();
}

std::string joined(const Words& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, word) > 0;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::int64_t integer_in(std::string_view word, std::int64_t most) {
  std::int64_t value = -1;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool is_whole = error == std::errc{} && end == word.data() + word.size();
  return is_whole && value >= 0 && value <= most ? value : -1;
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

bool is_figure(std::string_view word) {
  word = without_prefix(word, "-");
  return word == "nan" || word == "inf" || (!word.empty() && is_digit(word[0]));
}

std::optional<Printed> printed_in(std::string_view word) {
  const std::optional<double> value = amount_in(word);
  if (!value) return std::nullopt;
  // The same digits, all zero but for a 1 in the last place, are one unit of that place.
  std::string unit(word);
  const std::size_t end = std::min(unit.find_first_of("eE"), unit.size());
  const std::size_t last = unit.find_last_of("0123456789", end - 1);
  for (std::size_t i = 0; i <= last; ++i) {
    if (is_digit(unit[i])) unit[i] = i == last ? '1' : '0';
  }
  return Printed{*value, amount_in(unit).value_or(0) / 2};
}

bool looks_like_data(std::string_view text) {
  int numbers = 0;
  bool has_fraction = false;
  for (const std::string_view word : words_of(text)) {
    const bool is_number = word.find_first_not_of("0123456789.,;e+-") == std::string_view::npos &&
                           std::ranges::any_of(word, is_digit);
    if (is_number) {
      has_fraction = has_fraction || (numbers > 0 && word.find_first_of(".,") < word.size() - 1);
      if (++numbers >= 3 && has_fraction) return true;
    } else if (word != "N/A" && word != "Pass" && word != "Fail") {
      // A launcher's prefix may touch the first number: `[1,0]<stdout>:4`.
      const std::size_t last = word.find_last_not_of("0123456789");
      numbers = last + 1 < word.size() && contains(":]>", word.substr(last, 1)) ? 1 : 0;
      has_fraction = false;
    }
  }
  return has_fraction;
}

}  // namespace collscope
