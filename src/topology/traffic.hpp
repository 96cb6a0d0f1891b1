// The load that flows put on a network. Each direction counts once, whatever the route.
#pragma once

#include <unordered_map>

#include "model/flow.hpp"
#include "topology/network.hpp"

namespace collscope::topology {

struct Volume {
  Count bytes = 0;
  Count messages = 0;
};

struct LinkLoad {
  /// Empty if nothing crossed any.
  std::string name{};
  Count bytes = 0;
};

class Traffic {
 public:
  /// The network must outlive it.
  explicit Traffic(const Network& network) : across(network.levels.size()), network_(network) {}

  void add(const Flow& flow);

  /// From one group to another, as in a Dragonfly; on a torus, from a node to its neighbour.
  LinkLoad busiest_link() const;
  /// Out of one group or into it, as in a fat tree.
  LinkLoad busiest_uplink() const;

  Volume total;
  Volume between_nodes;
  /// Between the domains of each of the network's levels.
  std::vector<Volume> across;
  /// On a torus: each byte once for every link that it crosses.
  Count hop_bytes = 0;

 private:
  const Network& network_;
  // Links are keyed by their two ends. Uplinks are keyed by twice the group, plus 1 for inbound.
  std::unordered_map<Count, Count> links_;
  std::unordered_map<Count, Count> uplinks_;
};

}  // namespace collscope::topology
