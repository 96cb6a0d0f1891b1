// Copies for lines that another core holds, and for results too large for the caches.
#pragma once

#include <cstddef>
#include <cstring>

#include <collscope/collective.hpp>

namespace collscope::cpu {

/// Copies to a target that another core has read. A string move takes over all its lines together,
/// where vector stores wait for each; the C library uses one only from 2 KiB.
inline void copy_to_shared(std::byte* to, const std::byte* from, Count bytes) {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
  if (bytes >= 512) {
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

/// Writes past the caches where the processor can, which spares it reading each line of `to`
/// first. Other threads may see these stores late, until `finish_streaming`.
void stream_copy(std::byte* to, const std::byte* from, Count bytes);
void finish_streaming();

/// Returns the size of the largest cache.
Count last_cache_bytes();

}  // namespace collscope::cpu
