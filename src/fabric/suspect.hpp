// A possible cause of slow pairs, which fresh launches have yet to confirm.
#pragma once

#include "fabric/sweep.hpp"

namespace collscope::fabric {

/// Latency varies more among healthy pairs than bandwidth does, so it takes this factor to count.
inline constexpr double latency_margin = 2;

struct Suspect {
  enum class Kind : std::uint8_t {
    link,          ///< a node's port or a switch's uplink
    whole_switch,  ///< also between the nodes below it
    path,
    congestion,  ///< a switch's uplink, while all its nodes use it
    everywhere,  ///< all pairs at a distance, against the floor or the baseline
  };

  Kind kind = Kind::link;
  Metric metric = Metric::bandwidth;
  /// For `everywhere` only its tier counts, and for a path nothing.
  Uplink link{};
  /// For a path, `out` is from its first node to its second.
  std::vector<Direction> directions{};
  /// The pairs that were slow alone, with the node below the link first. Where there are none, any
  /// healthy partner shows it.
  Matching pairs{};
  /// Other links that explain the same pairs.
  std::vector<Uplink> alternatives{};
  /// Other pairs that cross the link are not slow.
  bool is_partial = false;

  /// Whether it would slow a message from the pair's first node to its second.
  bool affects(const SwitchTree& tree, NodePair message) const;
};

/// The pair's message in a direction, seen from its first node.
inline NodePair message_of(NodePair pair, Direction direction) {
  return direction == Direction::out ? pair : pair.reversed();
}

}  // namespace collscope::fabric
