// The schedules of all ranks for one problem, for tools that would accept broken ones.
#pragma once

#include "schedule/registry.hpp"

namespace collscope::exchange {

/// Throws InputError if the algorithm refuses the problem or the proof is beyond the verifier's
/// budget, and Flaw if it fails.
std::vector<Schedule> proved_schedules(const ChosenAlgorithm& chosen, const Problem& problem,
                                       const Placement& placement);

}  // namespace collscope::exchange
