// Loading the interposer for the application's MPI library, and saying why if that never happens.
#pragma once

#include "interpose/shim/hooks.hpp"

namespace collscope::shim {

/// Called as the application starts MPI. Only the first call does anything.
void attach_interposer(const Hooks& hooks);

/// Called at exit. `was_called` says whether any MPI function came through the preload library.
void explain_missed_start(bool was_called);

}  // namespace collscope::shim
