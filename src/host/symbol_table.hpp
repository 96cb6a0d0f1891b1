// What the symbol table of a program says about it.
#pragma once

#include <string_view>

#include "support/files.hpp"

namespace collscope::host {

/// Whether the file is a program or library that holds this function's code itself. False for any
/// other file, and for one that was stripped.
bool defines_function(const fs::path& file, std::string_view name);

}  // namespace collscope::host
