// One launch of `collscope replay`.
#pragma once

#include "backend/backend.hpp"
#include "support/files.hpp"

namespace collscope::runner {

/// Checks each kind of call, times the script, and writes its costs into `order`. Collective.
/// Returns the exit code.
int perform_script(backend::Bootstrap& bootstrap, const fs::path& order);

}  // namespace collscope::runner
