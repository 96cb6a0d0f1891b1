// A collective across nodes: shared memory within each, and one leader for each between them. A
// node's leader is its lowest rank, or the root.
#pragma once

#include "shm/composition.hpp"

namespace collscope::shm {

/// What the leaders solve. Throws Unsupported if the placement does not allow the call.
Problem problem_of_leaders(const Problem& problem, const Placement& placement);
std::unique_ptr<Prepared> prepare_with_leaders(const AcrossNodes& whole);

}  // namespace collscope::shm
