// What the preload library can run in an application, by the name of a `ref/` or `shm/` algorithm.
#pragma once

#include <string>

#include <collscope/implementation.hpp>

namespace collscope {

Refusal refuse_preloading(Collective collective, const std::string& name);

/// Whether all ranks that get a floating-point result get the same one. The name must not be
/// refused.
bool gives_same_bits(Collective collective, const std::string& name);

}  // namespace collscope
