// Finds out why a launch failed. One rank that dies or hangs takes a whole MPI job with it, so the
// nodes are tried in ever smaller launches.
#pragma once

#include <functional>
#include <map>

#include "fabric/prober.hpp"

namespace collscope::fabric {

/// The nodes and the sorted pairs that give no answer, with how their last launch ended.
struct Silence {
  std::map<int, std::string> nodes{};
  std::map<NodePair, std::string> pairs{};
};

/// Launches each set of rounds by itself, all at the same time.
using LaunchAll =
    std::function<std::vector<LaunchReport>(const std::vector<std::vector<Matching>>&)>;

/// `pairs` are those of the round at which the launch on `nodes` failed. The result is empty if the
/// failure does not repeat, and nothing if no two nodes can be launched together.
std::optional<Silence> call_roll(const std::vector<int>& nodes, const Matching& pairs,
                                 const LaunchAll& launch, std::uint64_t seed);

}  // namespace collscope::fabric
