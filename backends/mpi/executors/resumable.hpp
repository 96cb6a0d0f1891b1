// Runs a Schedule through start, test and wait. Like a library's nonblocking collective, it goes on
// to its next step only inside those calls.
#pragma once

#include <collscope/implementation.hpp>
#include <collscope/schedule.hpp>
#include <mpi.h>

namespace collscope {

/// For a persistent call, the messages are persistent requests. `comm` must outlive the result.
std::unique_ptr<Prepared> prepare_resumable(const Schedule& schedule, const Call& call,
                                            MPI_Comm comm);

}  // namespace collscope
