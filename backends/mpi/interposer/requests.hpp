// The functions that start, test, wait for and free requests.
//
// A replaced nonblocking call gives the application a generalized request. A replaced persistent
// one gives it the library's own request, which is never started; while the call is under way, a
// generalized request stands in for it in each of these functions.
#pragma once

#include "mpi/interposer/pending_calls.hpp"

namespace collscope::interposer {

void intercept_requests(const shim::Hooks& hooks);

/// From now on, starting `request` runs `start`, which returns a generalized request.
void adopt_persistent(MPI_Request request, std::function<MPI_Request()> start);

}  // namespace collscope::interposer
