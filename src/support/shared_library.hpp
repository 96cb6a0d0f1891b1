// Users' shared libraries. They stay loaded until the process ends, because registered algorithms
// and prepared calls point into them.
#pragma once

#include <string>

namespace collscope::support {

/// Both throw InputError with the loader's explanation.
void* load_library(const std::string& file);
void* find_symbol(const std::string& file, const std::string& symbol);

/// Keeps every library that is loaded now in memory, even if its owner closes it.
void pin_loaded_libraries();

}  // namespace collscope::support
