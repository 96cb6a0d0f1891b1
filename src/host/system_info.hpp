// Facts about the machine under one process. What cannot be read is left empty.
#pragma once

#include <cstdint>
#include <string>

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

}  // namespace collscope::host
