// A tuning as a modulefile, for Environment Modules (Tcl) and for Lmod (Lua).
#pragma once

#include <map>
#include <string>

#include "support/files.hpp"

namespace collscope::rules {

/// Both forms hold this line, by which they are known as ours.
inline constexpr const char* modulefile_mark =
    "Written by `collscope deploy`; `--undo` removes it.";

struct Modulefile {
  std::string summary;
  /// The module does not load unless this shell script succeeds. It prints only on a failure.
  fs::path check;
  std::map<std::string, std::string> variables{};
  /// Added to LD_PRELOAD, unless it is empty.
  fs::path preload{};
};

std::string as_tcl(const Modulefile& module);
std::string as_lua(const Modulefile& module);

}  // namespace collscope::rules
