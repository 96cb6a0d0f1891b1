// Where the ranks of a launch ran, from its metadata.
#pragma once

#include "results/run_directory.hpp"

namespace collscope::results {

struct RankLocations {
  /// These have an entry for each rank.
  std::vector<int> nodes;
  std::vector<std::string> hosts;
  /// `top.s0.n1`; empty where unknown.
  std::vector<std::string> switch_paths;
  /// Of a simulated torus, which the nodes fill in their order.
  std::vector<int> torus_sides;
};

/// Throws InputError, also if the launch has another number of ranks.
RankLocations read_whereabouts(const LaunchDirectory& launch, int ranks);

}  // namespace collscope::results
