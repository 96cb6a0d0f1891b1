// The collectives that take the library's place where a rule says so.
#pragma once

#include "mpi/interposer/comm_state.hpp"

namespace collscope::interposer {

/// Intercepts only the collectives that have rules. Collective. The replacer must last for ever.
void start_replacing(const shim::Hooks& hooks, Replacer& replacer);
/// After MPI_Finalize has returned. Only the communicators of sessions can still be used.
void stop_replacing_on_world();

}  // namespace collscope::interposer
