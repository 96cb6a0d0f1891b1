// What a library or a launcher printed when it failed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace collscope::site {

/// The first lines that say something, without repeats from other ranks.
std::vector<std::string> telling_lines(const std::string& output, std::size_t most);

struct Death {
  /// From outside, as by a time limit or a lost node.
  bool is_kill = false;
  /// The line that shows a fault, an abort or an assertion of the program itself.
  std::optional<std::string> sign_of_crash{};
};

/// From what a launcher printed, and its exit status.
Death explain_death(const std::string& output, int status);

}  // namespace collscope::site
