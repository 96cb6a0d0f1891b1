// Getting the preload library and its variables through a launcher to every rank.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace collscope::interpose {

struct PreloadedCommand {
  std::vector<std::string> words;
  /// To be set for the first word's program.
  std::map<std::string, std::string> variables;
};

/// Adds the preload library to the variables. Where the command itself sets LD_PRELOAD, or limits
/// the variables that ranks get, ours are added to what it says. `program` is the first word's.
void add_preload(PreloadedCommand& command, const fs::path& program);

}  // namespace collscope::interpose
