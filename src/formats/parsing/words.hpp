// The words and numbers of a line of text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collscope {

using Words = std::vector<std::string_view>;

inline constexpr std::string_view blanks = " \t\f\v";

/// The first `most` runs of characters that are not separators.
template <class IsSeparator>
Words split_words(std::string_view text, IsSeparator is_separator, std::size_t most = SIZE_MAX) {
  Words words;
  words.reserve(32);
  const auto* end = text.begin();
  while (words.size() < most) {
    const auto* start = std::find_if_not(end, text.end(), is_separator);
    if (start == text.end()) break;
    words.emplace_back(start, end = std::find_if(start, text.end(), is_separator));
  }
  return words;
}

/// The first 256 words between blanks.
Words words_of(std::string_view text);
/// The words from the first occurrence of `key` on, whatever precedes it. Empty if there is none.
Words words_from(std::string_view text, std::string_view key);
/// The word after `key`; empty if there is none.
std::string_view word_after(const Words& words, std::string_view key);
std::string joined(const Words& words);

bool contains(std::string_view text, std::string_view part);
/// The text as it is, if it lacks that start or end.
std::string_view without_prefix(std::string_view text, std::string_view prefix);
std::string_view without_suffix(std::string_view text, std::string_view suffix);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices);
bool is_digit(char c);
bool is_letter(char c);

/// -1 unless the whole word is an integer between 0 and `most`.
std::int64_t integer_in(std::string_view word, std::int64_t most);
/// Nothing unless the whole word is a finite number that is not negative.
std::optional<double> amount_in(std::string_view word);
/// Nothing unless the whole word is a whole number between 0 and 2^40.
std::optional<std::int64_t> count_in(std::string_view word);

/// Whether the word stands where a number should, well formed or not: `1.5`, `1,5`, `-nan`, `inf`.
bool is_figure(std::string_view word);

/// A number that was rounded for printing.
struct Printed {
  double value = 0;
  /// Half a unit of its last digit.
  double error = 0;

  double least() const { return value > error ? value - error : 0; }
  double most() const { return value + error; }
};

std::optional<Printed> printed_in(std::string_view word);

/// Whether the text has a run of numbers, as a row of times has. This is looser than any reader's
/// test, and decides which of the lines that no reader takes are reported.
bool looks_like_data(std::string_view text);

}  // namespace collscope
