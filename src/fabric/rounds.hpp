// Which nodes meet in which round, where that is not everyone with everyone.
#pragma once

#include <set>

#include "fabric/switch_tree.hpp"

namespace collscope::fabric {

/// Two or three rounds at each distance, in which every node and every switch meets different
/// partners.
std::vector<Matching> quick_rounds(const SwitchTree& tree, std::uint64_t seed);

/// Rounds with the pairs that a launch's barriers are likely to need: those whose ranks lie a power
/// of two apart or, among few nodes, all.
std::vector<Matching> pairs_of_collectives(const std::vector<int>& nodes);

/// A round whose probes share no link, so that each runs as if it were alone.
class QuietRound {
 public:
  explicit QuietRound(const SwitchTree& tree) : tree_(&tree) {}

  /// The pairs of one probe may share links. Returns false, and adds nothing, if another probe has
  /// one of their links.
  bool add(const Matching& probe);
  bool has_room_for(const Matching& probe) const;
  const Matching& pairs() const { return pairs_; }

 private:
  std::vector<Uplink> links_of(const Matching& probe) const;

  const SwitchTree* tree_;
  std::set<Uplink> taken_;
  Matching pairs_;
};

/// The nodes of some rounds, in ascending order.
std::vector<int> nodes_of(const std::vector<Matching>& rounds);

}  // namespace collscope::fabric
