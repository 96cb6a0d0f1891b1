// Decides which `ref/` and `shm/` algorithms the preload library can run in an application.
#pragma once

#include <string>

#include <collscope/implementation.hpp>

namespace collscope {

Refusal refuse_preloading(Collective collective, Mode mode, const std::string& name);

/// Whether all ranks get the same bits of a floating-point result. The algorithm must be one that
/// `refuse_preloading` accepts.
bool gives_same_bits(Collective collective, const std::string& name);

}  // namespace collscope
