// Our algorithms as the preload library runs them, so that a tuning's gains include the vote's
// cost.
#pragma once

#include "mpi/executors/shared_memory.hpp"

namespace collscope {

/// `uses_node` is as for CallVote. `world` must outlive the result.
std::unique_ptr<Implementation> with_vote(std::unique_ptr<Implementation> algorithm, bool uses_node,
                                          const Placement& world, std::shared_ptr<Channel> channel,
                                          std::shared_ptr<Neighbourhood> neighbourhood);

}  // namespace collscope
