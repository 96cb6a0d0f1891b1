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

[[gnu::target("avx")]] void copy_line(std::byte* to, const std::byte* from) {
  const __m256i low = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  const __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + 32));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), low);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + 32), high);
  asm volatile("");  // or the compiler would turn the loop into a memcpy
}

// The first and the last line overlap those between, so that their stores are aligned.
[[gnu::target("avx")]] void copy_lines(std::byte* to, const std::byte* from, Count bytes) {
  copy_line(to, from);
  auto at = static_cast<Count>(64 - reinterpret_cast<std::uintptr_t>(to) % 64);
  for (; at + 64 < bytes; at += 64) copy_line(to + at, from + at);
  copy_line(to + bytes - 64, from + bytes - 64);
}

}  // namespace

void copy_by_vectors(std::byte* to, const std::byte* from, Count bytes) {
  if (__builtin_cpu_supports("avx")) return copy_lines(to, from, bytes);
  std::memcpy(to, from, bytes);
}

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

void await_stores() {
  _mm_mfence();
}

#else

void copy_by_vectors(std::byte* to, const std::byte* from, Count bytes) {
  std::memcpy(to, from, bytes);
}

// Arm cores notice a run of whole lines by themselves.
void stream_copy(std::byte* to, const std::byte* from, Count bytes) {
  std::memcpy(to, from, bytes);
}

void finish_streaming() {}
void await_stores() {}

#endif

Count last_cache_bytes() {
  // Some processors report the sum of caches of which a core reaches only one.
  constexpr Count usual = Count{32} << 20;
  const Count reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return reported > 0 ? std::min(reported, usual) : usual;
}

}  // namespace collscope::cpu
