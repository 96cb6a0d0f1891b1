// `env.sh`, which gives a library its rules without the preload library.
#pragma once

#include "formats/rules/library_files.hpp"

namespace collscope::rules {

/// By file name: `env.sh`, for a POSIX shell to source, and the script that it runs on each node.
/// `directory` is absolute.
std::map<std::string, std::string> write_env_scripts(const DecisionTable& table,
                                                     const LibraryFiles& files,
                                                     const fs::path& directory);

inline constexpr const char* check_script_file = "check-rules.sh";

}  // namespace collscope::rules
