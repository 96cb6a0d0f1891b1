// What shell completion needs to know beyond the flags themselves.
#pragma once

#include <string>
#include <vector>

namespace collscope {

/// The values of a flag that continue `typed`, which may be a list. None where it takes a file or
/// free text.
std::vector<std::string> complete_value(const std::string& flag, const std::string& typed);

/// Prints the script for a shell.
int completion_command(const std::string& shell);

}  // namespace collscope
