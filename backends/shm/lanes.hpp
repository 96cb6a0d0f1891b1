// A collective across nodes in which every rank of a node carries a part between the nodes. The
// ranks with the same position in their nodes form a lane. A node with several links, or whose link
// one core cannot fill, then uses all of its bandwidth.
//
// Source: Träff, arXiv 1910.13373.
#pragma once

#include "shm/composition.hpp"

namespace collscope::shm {

/// What each lane solves. There are as many lanes as the smallest node has ranks. Throws
/// Unsupported if the placement does not allow the call.
std::vector<Problem> problems_of_lanes(const Problem& problem, const Placement& placement);
std::unique_ptr<Prepared> prepare_with_lanes(const AcrossNodes& whole);

}  // namespace collscope::shm
