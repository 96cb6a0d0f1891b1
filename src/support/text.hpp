// Small text helpers, and the "did you mean" of error messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <collscope/error.hpp>

namespace collscope::support {

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string_view trim(std::string_view text);
/// Keeps empty pieces, and trims each.
std::vector<std::string> split(std::string_view text, char separator);
/// As the shell matches file names: `*` stands for any run of characters. The `extended` syntax
/// adds `@(a|b)`.
bool glob_matches(std::string_view pattern, std::string_view text, bool extended = false);
/// "1 rank", "2 ranks".
std::string plural(long long number, std::string_view noun);
/// Quotes a word so that a POSIX shell reads it back unchanged.
std::string shell_quote(std::string_view word);

/// The position of `text` among the choices, in any letter case. Throws InputError.
std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices);

/// Does `action`, and puts a flag or a place in a file before the message of its InputError.
template <class Action>
auto at_place(std::string_view place, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(std::string(place) + ": " + error.what());
  }
}

/// A sentence that offers the nearest candidate or, when none is near, lists them.
std::string suggest(std::string_view wrong, const std::vector<std::string>& candidates);

}  // namespace collscope::support
