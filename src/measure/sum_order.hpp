// Reads the order of a reduction's additions from its results, where its messages cannot be seen.
//
// One rank gives +M, another -M and all others 1, with M so large that M + 1 rounds to M. The ones
// that join either value before the two meet are lost. The result therefore counts the ranks
// outside the smallest subtree that holds both. Xie, Gao, Wang and Xue use such inputs to reveal
// the order within a numerical library (FPRev, USENIX ATC 2025).
#pragma once

#include <functional>

#include "measure/team.hpp"
#include "measure/workspace.hpp"
#include "model/catalogue.hpp"

namespace collscope::measure {

/// The size of that subtree for a few pairs of ranks, at the first, middle and last element.
struct SumProbe {
  int first = 0;
  int second = 0;
  std::array<std::int64_t, 3> subtree_ranks{};
};

/// Collective, for a call that `shows_sum_order`. `run` makes one call on the workspace's buffers.
std::vector<SumProbe> probe_sum_order(Team& team, const Workspace& workspace,
                                      const std::function<void()>& run);

/// Whether an algorithm of that order would have given these results.
bool follows(SumOrder order, const std::vector<SumProbe>& probes, const Call& call);

}  // namespace collscope::measure
