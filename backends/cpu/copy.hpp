// Copies for results too large for the caches.
#pragma once

#include <cstddef>

#include <collscope/collective.hpp>

namespace collscope {

/// Writes past the caches where the processor can, which spares it reading each line of `to`
/// first. Other threads may see these stores late, until `finish_streaming`.
void stream_copy(std::byte* to, const std::byte* from, Count bytes);
void finish_streaming();

/// Of the largest cache.
Count last_cache_bytes();

}  // namespace collscope
