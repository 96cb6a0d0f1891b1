// A stored run with all that the analyses read of it.
#pragma once

#include "results/summary.hpp"

namespace collscope {

struct LoadedRun {
  /// Given a `purpose`, it refuses an imported run as `read_measured_manifest` does.
  explicit LoadedRun(const fs::path& path, const char* purpose = nullptr)
      : directory(path),
        manifest(purpose != nullptr ? directory.read_measured_manifest(purpose)
                                    : directory.read_manifest()) {}

  RunDirectory directory;
  Manifest manifest;
  History history = read_history(directory, manifest);
  Summary summary = summarise(manifest, history);
};

}  // namespace collscope
