// The system under one launch.
#pragma once

#include "backend/backend.hpp"
#include "results/launch_log.hpp"

namespace collscope::runner {

/// What a launch is to do. The manifest has only the order's cases, and this launch's own seed.
struct Assignment {
  results::Manifest manifest;
  results::LaunchOrder order;
  /// With the helper ranks, some node has more ranks than cores.
  bool is_crowded = false;
};

struct LaunchMetadata {
  std::string json;
  results::LaunchHeader header;
  /// A setting that this rank's library did not take.
  std::optional<std::string> rejection;
};

/// Collective. Only rank 0 gets the JSON and the header. `gpu` may be null.
LaunchMetadata gather_metadata(backend::Bootstrap& bootstrap, const Assignment& work,
                               backend::GpuLibrary* gpu);

/// The software, and each rank's machine under "ranks". Collective. Only rank 0 gets it.
support::Json gather_system(backend::Bootstrap& bootstrap);

}  // namespace collscope::runner
