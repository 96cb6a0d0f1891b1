// collscope's own launcher, for a runner that has no MPI: `collscope --launch-ranks`.
#pragma once

#include <string>
#include <vector>

namespace collscope::launcher {

/// The descriptors of the connections to the other nodes' agents, which the launcher inherits.
inline constexpr const char* agents_variable = "COLLSCOPE_AGENTS";
/// The address by which those nodes reach this one.
inline constexpr const char* address_variable = "COLLSCOPE_JOB_ADDRESS";

struct LaunchArguments {
  int ranks = 1;
  /// 0 puts all on this node.
  int ranks_per_node = 0;
  std::string binding;
  /// The names of the variables that the other nodes are to get.
  std::vector<std::string> variables;
  std::vector<std::string> command;
};

/// Starts the ranks here and through the agents, and returns their exit status. Once one fails, or
/// this process is told to stop, it ends them all.
int launch_ranks(const LaunchArguments& arguments);

}  // namespace collscope::launcher
