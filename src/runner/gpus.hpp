// Gives every rank a GPU of its own.
#pragma once

#include "backend/gpu_library.hpp"

namespace collscope::runner {

/// At most one of these is set, and the same one on every rank.
struct Gpus {
  std::unique_ptr<backend::GpuLibrary> library{};
  /// Why some rank has no GPU, with the remedy.
  std::optional<std::string> missing{};
  /// Why there are too few, with the figures.
  Refusal shortage{};
};

/// Collective.
Gpus take_gpus(const backend::GpuRequest& request);

}  // namespace collscope::runner
