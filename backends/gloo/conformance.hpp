// Tries a tuning's rules on the calls that PyTorch can make, as `tune` does before it publishes
// them.
#pragma once

#include "backend/bootstrap.hpp"
#include "support/files.hpp"

namespace collscope::gloo_runtime {

/// Collective. formats/rules/conformance_calls.hpp describes the directory. Returns the exit code.
int try_rules(backend::Bootstrap& bootstrap, const fs::path& directory);

}  // namespace collscope::gloo_runtime
