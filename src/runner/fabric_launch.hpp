// Carries out one launch of `collscope fabric`.
#pragma once

#include "backend/bootstrap.hpp"
#include "results/run_directory.hpp"

namespace collscope::runner {

/// Collective; rank 0 alone touches the directory. Throws AgreedFailure.
void run_fabric_launch(backend::Bootstrap& bootstrap, const results::LaunchDirectory& launch);

}  // namespace collscope::runner
