// Seeded randomness that is the same with every compiler and standard library.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace collscope::support {

/// Scrambles `value` into `seed` with the SplitMix64 finaliser (Steele, Lea and Flood, 2014).
constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  std::uint64_t x = seed + (value + 1) * 0x9e3779b97f4a7c15ULL;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

constexpr std::uint64_t hash_of(std::string_view bytes) {
  std::uint64_t hash = 0;
  for (const char byte : bytes) hash = mix(hash, static_cast<unsigned char>(byte));
  return hash;
}

/// Maps a hash onto 0 ... bound - 1 without a division.
constexpr std::uint64_t below(std::uint64_t hash, std::uint64_t bound) {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(hash) * bound) >> 64U);
}

template <class T>
void shuffle(std::vector<T>& items, std::uint64_t seed) {
  for (std::size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[below(mix(seed, left), left)]);
  }
}

}  // namespace collscope::support
