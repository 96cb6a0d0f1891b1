// Copies for lines that another core holds, and for results too large for the caches.
#pragma once

#include <cstddef>
#include <cstring>

#include <collscope/collective.hpp>

namespace collscope::cpu {

/// For 64 bytes or more. It uses no string move, as the C library would.
void copy_by_vectors(std::byte* to, const std::byte* from, Count bytes);

/// Copies to a target that another core has read. A string move takes over all its lines together,
/// where vector stores wait for each; the C library uses one only from 2 KiB. But on AMD's Zen 3 it
/// can be ten times slower if the two ends are aligned differently.
inline void copy_to_shared(std::byte* to, const std::byte* from, Count bytes) {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
  if (bytes >= 512) {
    if ((reinterpret_cast<std::uintptr_t>(to) ^ reinterpret_cast<std::uintptr_t>(from)) % 16 != 0)
      return copy_by_vectors(to, from, bytes);
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

/// Copies from a source that another core has just written. On some processors a string move
/// takes twice as long for that as vector loads.
inline void copy_from_shared(std::byte* to, const std::byte* from, Count bytes) {
  if (bytes >= 1024) return copy_by_vectors(to, from, bytes);
  std::memcpy(to, from, bytes);
}

/// Asks for lines that this core is soon to write, without waiting for them.
inline void prefetch_to_write([[maybe_unused]] const std::byte* line) {
#ifdef __x86_64__
  asm volatile("prefetchw %0" : : "m"(*line));
#else
  __builtin_prefetch(line, 1);
#endif
}

/// Writes past the caches where the processor can, which spares it reading each line of `to`
/// first. Other threads may see these stores late, until `finish_streaming`.
void stream_copy(std::byte* to, const std::byte* from, Count bytes);
void finish_streaming();
/// Returns once earlier stores have reached the caches, so that a clock shows their whole time.
void await_stores();

/// Returns the size of the largest cache.
Count last_cache_bytes();

}  // namespace collscope::cpu
