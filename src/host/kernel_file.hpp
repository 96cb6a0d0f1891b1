// Files of /proc and /sys.
#pragma once

#include <collscope/error.hpp>

#include "support/files.hpp"

namespace collscope::host {

/// Empty where the kernel has no answer. It fails a read when the process or device behind the file
/// has gone or is switched off, which is no fault of any storage.
inline std::string read_kernel_file(const fs::path& path) {
  try {
    return support::read_file(path, 0, 1 << 16).value_or("");
  } catch (const MachineError&) {
    return "";
  }
}

}  // namespace collscope::host
