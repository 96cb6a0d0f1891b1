// Carries out what a launch directory's order asks for.
#pragma once

#include "backend/backend.hpp"
#include "results/run_directory.hpp"

namespace collscope::runner {

struct LaunchResult {
  bool has_failure = false;
  /// Why the cases in device memory were left out, if they were.
  std::optional<std::string> missing_gpu;
};

/// Times the cases or, if it `observes`, finds out what runs for them. Collective; rank 0 alone
/// touches the directory. Throws AgreedFailure.
LaunchResult run_launch(backend::Bootstrap& bootstrap, const results::LaunchDirectory& launch,
                        bool observes);

}  // namespace collscope::runner
