// The limit on what a trace or an archive unpacks to.
#pragma once

#include <cstdint>

namespace collscope {

inline constexpr std::int64_t max_unpacked_bytes = std::int64_t{8} << 30U;

/// Whether a file would come near the limit, if it all unpacks as its first `packed_bytes` did.
/// Unpacking is many times as quick as parsing, so such a file is measured before the rest is read.
inline bool nears_unpacked_limit(std::int64_t unpacked_bytes, std::int64_t packed_bytes,
                                 std::int64_t file_bytes) {
  return static_cast<double>(unpacked_bytes) * static_cast<double>(file_bytes) >
         static_cast<double>(packed_bytes) * max_unpacked_bytes / 2;
}

}  // namespace collscope
