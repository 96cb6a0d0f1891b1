// A collective across nodes: shared memory within each, and one leader for each between them.
#pragma once

#include "shm/node_call.hpp"

namespace collscope::shm {

/// Prepares this rank's part in a problem among the leaders, of which `leaders` gives the ranks.
using PrepareBetween =
    std::function<std::unique_ptr<Prepared>(const Problem&, const std::vector<int>& leaders)>;

/// What the leaders solve. Where blocks must be equal, those of small nodes are padded.
Problem problem_between(const Problem& problem, const Placement& placement);

/// `node` holds the ranks of `rank`'s node, in their order. A node's leader is its lowest rank, or
/// the root.
std::unique_ptr<Prepared> prepare_across_nodes(Node& node, const Call& call,
                                               const Placement& placement, int rank,
                                               const ShmChoice& choice,
                                               const PrepareBetween& prepare_between);

}  // namespace collscope::shm
