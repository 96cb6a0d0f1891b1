#include "support/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collscope::support {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours each cost one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return upper;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const auto first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (true) {
    const auto end = text.find(separator);
    pieces.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

bool glob_matches(std::string_view pattern, std::string_view text, bool extended) {
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(),
                 extended ? FNM_EXTMATCH : 0) == 0;
}

std::string plural(long long number, std::string_view noun) {
  const char* ending = noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : ending);
}

std::string shell_quote(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=:,./@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, to_lower(text));
  if (found == choices.end()) {
    throw InputError(fmt::format("unknown value \"{}\"; {}", text, suggest(text, choices)));
  }
  return found - choices.begin();
}

std::string suggest(std::string_view wrong, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 100;
  constexpr std::size_t most_listed = 24;
  const std::string typed = to_lower(wrong.substr(0, longest_compared));
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(1, typed.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::string lower = to_lower(candidate);
    const bool completes =
        typed.size() >= 3 && (lower.starts_with(typed) || lower.ends_with(typed));
    const std::size_t distance =
        std::min(edit_distance(typed, lower), completes ? std::size_t{1} : longest_compared);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) return fmt::format("did you mean \"{}\"?", *nearest);
  const auto listed = static_cast<std::ptrdiff_t>(std::min(candidates.size(), most_listed));
  return fmt::format("choose from {}{}",
                     fmt::join(candidates.begin(), candidates.begin() + listed, ", "),
                     candidates.size() > most_listed ? ", ..." : "");
}

}  // namespace collscope::support
