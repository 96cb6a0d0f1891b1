// The large-count collectives of MPI 4, for a library that lacks them.
//
// Programs such as mpi4py's wheels call MPI_Bcast_c wherever the symbol exists, and with us
// preloaded it always does.
#pragma once

#include <array>

#include "interpose/shim/functions.hpp"

namespace collscope::shim {

/// Calls `int_form` with the counts narrowed to int. `kinds` is as in functions.hpp, and the words
/// after those are the communicator and, if it is not blocking, the request.
int call_narrowed(void* int_form, const char* kinds, bool is_blocking, std::array<Word, 10> words);

}  // namespace collscope::shim
