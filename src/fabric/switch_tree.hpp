// The nodes of a test and the switches above them, as the links that a message can cross.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/pairing.hpp"
#include "topology/topology.hpp"

namespace collscope::fabric {

/// The link by which a node or a switch hangs on the rest of the network. Tier 0 has the nodes,
/// tier 1 the switches that they are plugged into, and so on.
struct Uplink {
  int tier = 0;
  int index = 0;

  auto operator<=>(const Uplink&) const = default;
};

/// Seen from below a link.
enum class Direction : std::uint8_t { out, in };
inline constexpr std::array both_directions{Direction::out, Direction::in};

class SwitchTree {
 public:
  /// `paths` has one for each host, or is empty where no switch is known.
  SwitchTree(const std::vector<std::string>& hosts, const std::vector<topology::Path>& paths);

  int nodes() const { return links_in(0); }
  /// A switch above all nodes is in none, since no message leaves it.
  int tiers() const { return static_cast<int>(tiers_.size()); }
  int links_in(int tier) const { return static_cast<int>(tiers_[tier].members.size()); }

  Uplink above(int node, int tier) const { return {tier, tiers_[tier].link_of_node[node]}; }
  const std::string& name_of(Uplink link) const { return tiers_[link.tier].names[link.index]; }
  const std::vector<int>& below(Uplink link) const { return tiers_[link.tier].members[link.index]; }
  /// All nodes, with those of each switch together.
  const std::vector<int>& by_switch() const { return by_switch_; }
  /// The nodes that are at most this far from the node.
  const std::vector<int>& within(int node, int distance) const {
    return distance < tiers() ? below(above(node, distance)) : by_switch_;
  }

  /// The number of links that a message climbs: 1 under one switch, and at most `tiers()`.
  int distance(int from, int to) const {
    int tier = 1;
    while (tier < tiers() && tiers_[tier].link_of_node[from] != tiers_[tier].link_of_node[to])
      ++tier;
    return tier;
  }
  /// Whether a message from the pair's first node to its second takes the link in this direction.
  bool crosses(NodePair message, Uplink link, Direction direction) const {
    const auto [inside, outside] = direction == Direction::out ? message : message.reversed();
    return above(inside, link.tier) == link && above(outside, link.tier) != link;
  }

 private:
  struct Tier {
    std::vector<int> link_of_node;
    std::vector<std::string> names;
    std::vector<std::vector<int>> members;
  };

  std::vector<Tier> tiers_;
  std::vector<int> by_switch_;
};

}  // namespace collscope::fabric
