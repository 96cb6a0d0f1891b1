// The ranks of one job, placed on a topology.
#pragma once

#include <collscope/problem.hpp>

#include "topology/topology.hpp"

namespace collscope::topology {

struct Network {
  struct Level {
    std::vector<int> domain_of_node{};
    std::vector<std::string> domains{};
  };

  Placement placement;
  /// By node; empty where the nodes have no names.
  std::vector<std::string> hosts{};
  /// From the switches outwards; the last holds the groups. On a torus, or where no switch is
  /// known, each node is a group.
  std::vector<Level> levels{};
  std::vector<int> torus_sides{};
  /// By node, on a torus.
  std::vector<int> positions{};

  const Level& groups() const { return levels.back(); }
  /// Visits the links between two nodes of a torus, by the positions at their ends. Messages go
  /// dimension by dimension, each time the shorter way round.
  template <class Visit>
  void for_each_hop(int from_node, int to_node, Visit visit) const {
    int here = positions[from_node];
    int stride = 1;
    for (const int side : torus_sides) {
      const int ahead = (positions[to_node] / stride % side - here / stride % side + side) % side;
      const bool forwards = 2 * ahead <= side;
      for (int left = forwards ? ahead : side - ahead; left > 0; --left) {
        const int coordinate = here / stride % side;
        const int next =
            here + ((coordinate + (forwards ? 1 : side - 1)) % side - coordinate) * stride;
        visit(here, next);
        here = next;
      }
      stride *= side;
    }
  }
  /// For example, `(3,0,1)`.
  std::string describe_position(int position) const;
};

/// `hosts` has a name for each node, or is empty. Throws InputError.
Network place_ranks(Placement placement, std::vector<std::string> hosts, const Topology& topology);

/// `8x2 9x7` is two ranks in group 8, then seven in group 9. Throws InputError.
Network network_of_groups(std::string_view text, int ranks_per_node);

}  // namespace collscope::topology
