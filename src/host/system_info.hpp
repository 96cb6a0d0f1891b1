// Facts about the machine under one process. What cannot be read is left empty.
#pragma once

#include <cstdint>
#include <string>

#include "support/files.hpp"

namespace collscope::host {

struct SystemInfo {
  std::string host;
  std::string kernel;
  std::string cpu_model;
  /// The frequency governor of the processor that the process is on.
  std::string governor;
  std::int64_t memory_bytes = 0;
};

SystemInfo detect_system();

/// What can be allocated without swapping, within any control group's limit.
std::int64_t free_memory_bytes();

/// The present in UTC, in a format of strftime(3).
std::string utc_now(const char* format = "%Y-%m-%dT%H:%M:%SZ");

/// `top.s0.n1`, from SLURM or else from the cabinet in an HPE Cray node's `xname`, which is its
/// dragonfly group. Empty if neither says. `root` holds /etc.
std::string switch_path_of(const std::string& host, const fs::path& root = "/");

}  // namespace collscope::host
