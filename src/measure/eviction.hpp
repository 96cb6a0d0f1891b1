// Takes a call's buffers out of the caches, for `"cache": "cold"`.
#pragma once

#include <functional>

#include "measure/workspace.hpp"

namespace collscope::measure {

/// The workspace must outlive the result. Throws std::bad_alloc.
std::function<void()> make_evictor(const Workspace& workspace, Memory memory, MemorySpace& space);

}  // namespace collscope::measure
