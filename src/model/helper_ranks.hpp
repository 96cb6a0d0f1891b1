#pragma once

#include <collscope/case.hpp>

namespace collscope {

/// The ranks of a launch that take no part in its calls.
struct HelperRanks {
  enum class Role { none, agents, reducers, background };

  Role role = Role::none;
  /// As in Background.
  int ranks_per_node = 0;
  int nodes = 0;

  static HelperRanks of(const Case& which);
  bool is_empty() const { return role == Role::none; }
  /// How many on each of `launch_nodes` nodes.
  int on_each_of(int launch_nodes) const {
    return nodes > 0 || is_empty() ? 0
           : ranks_per_node > 0    ? ranks_per_node
           : launch_nodes > 1      ? 1
                                   : 2;
  }
  /// The others, in order. A node's last ranks are set aside, or whole nodes at even distances.
  /// Throws InputError if a node is left with none to compute.
  std::vector<int> computing_ranks(const Placement& world) const;
  auto operator<=>(const HelperRanks&) const = default;
};

}  // namespace collscope
