// Finds an order of a job's nodes that puts less traffic on the links between its groups.
//
// A vertex is the set of ranks that share a node. Vertices move whole, and only to nodes with as
// many ranks, so a node-aware schedule stays as it is. The best order is NP-hard to find; this
// takes several starting orders and swaps pairs while that helps.
#pragma once

#include <unordered_map>

#include "model/flow.hpp"
#include "topology/network.hpp"

namespace collscope::topology {

class RankOrder {
 public:
  /// The network must outlive it.
  explicit RankOrder(const Network& network)
      : network_(network), bytes_(network.placement.nodes()) {}

  void add(const Flow& flow);
  /// Returns the same nodes in the best order found, which is never worse than the given order.
  Network suggest() const;

 private:
  const Network& network_;
  // Between each vertex and the others, both ways together.
  std::vector<std::unordered_map<int, Count>> bytes_;
};

/// One line for each rank, for `srun --distribution=arbitrary` and `mpirun`.
std::string host_file_of(const Network& network);

}  // namespace collscope::topology
