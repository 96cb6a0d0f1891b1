// The `HOST:PID:THREAD [DEVICE]` with which NCCL and RCCL start each message.
#pragma once

#include <string_view>

namespace collscope {

/// A torn line lacks some or all of it. The views point into the line.
struct NcclOrigin {
  /// The word before the device, with whatever other output touches the host's name.
  std::string_view word{};
  std::string_view host{};
  std::string_view pid{};
  /// The thread's current device, which need not be the communicator's; -1 if it is missing.
  int device = -1;
};

/// Bytes beyond ASCII part NCCL's words too, which takes care of no-break spaces.
inline constexpr auto is_nccl_separator = [](unsigned char c) { return c <= ' ' || c >= 0x7f; };

/// Finds the last origin in the text that stands before `NCCL INFO` or `NCCL WARN`.
NcclOrigin last_nccl_origin(std::string_view text);

}  // namespace collscope
