// Our algorithms as the preload library runs them, so that a tuning's gains include the vote's
// cost.
#pragma once

#include "mpi/bootstrap/mpi_bootstrap.hpp"

namespace collscope::mpi {

/// `uses_node` is as for CallVote. `world` must outlive the result.
std::unique_ptr<Implementation> with_vote(std::unique_ptr<Implementation> algorithm, bool uses_node,
                                          MpiBootstrap& bootstrap);

}  // namespace collscope::mpi
