// The platform of one launch and the hosts that its job has, as the launch's settings ask.
#pragma once

#include "simgrid/platform.hpp"

namespace collscope::simulation {

struct Machine {
  Platform platform;
  /// For each node of the job, its position among the platform's hosts.
  std::vector<int> hosts;
};

/// Throws InputError.
Machine machine_for(int nodes, int ranks_per_node);

}  // namespace collscope::simulation
