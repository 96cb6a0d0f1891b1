// Gives every rank a GPU of its own, and cores beside it.
#pragma once

#include "backend/gpu_library.hpp"
#include "config/experiment.hpp"

namespace collscope::runner {

/// At most one of the first three is set, and the same one on every rank.
struct Gpus {
  std::unique_ptr<backend::GpuLibrary> library{};
  /// Why some rank has no GPU or cannot use it, with the remedy.
  std::optional<std::string> missing{};
  /// Why there are too few, with the figures.
  Refusal shortage{};
  /// Set, with the remedy, if the ranks have too few cores for their times to be trusted.
  std::optional<std::string> crowding{};
};

/// What this rank needs for the cases of a launch.
backend::GpuRequest gpu_request_for(measure::Team& team, const Placement& placement,
                                    const config::Experiment& experiment,
                                    const std::vector<Case>& cases, bool observes);

/// Collective.
Gpus take_gpus(const backend::GpuRequest& request);

}  // namespace collscope::runner
