#include "cpu/copy.hpp"

#include <unistd.h>

#include <algorithm>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace collscope::cpu {

#ifdef __x86_64__

namespace {

[[gnu::target("avx")]] void stream_lines(std::byte* to, const std::byte* from, Count bytes) {
  for (Count i = 0; i < bytes; i += 64) {
    const __m256i low = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + i));
    const __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + i + 32));
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i), low);
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i + 32), high);
  }
}

}  // namespace

void stream_copy(std::byte* to, const std::byte* from, Count bytes) {
  const Count head =
      std::min<Count>(bytes, static_cast<Count>(-reinterpret_cast<std::uintptr_t>(to) % 64));
  const Count body = __builtin_cpu_supports("avx") ? (bytes - head) / 64 * 64 : 0;
  std::memcpy(to, from, head);
  if (body > 0) stream_lines(to + head, from + head, body);
  std::memcpy(to + head + body, from + head + body, bytes - head - body);
}

void finish_streaming() {
  _mm_sfence();
}

#else

// Arm cores notice a run of whole lines by themselves.
void stream_copy(std::byte* to, const std::byte* from, Count bytes) {
  std::memcpy(to, from, bytes);
}

void finish_streaming() {}

#endif

Count last_cache_bytes() {
  // Some processors report the sum of caches of which a core reaches only one.
  constexpr Count usual = Count{32} << 20;
  const Count reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return reported > 0 ? std::min(reported, usual) : usual;
}

}  // namespace collscope::cpu
