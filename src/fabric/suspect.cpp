#include "fabric/suspect.hpp"

#include <algorithm>

namespace collscope::fabric {

bool Suspect::affects(const SwitchTree& tree, NodePair message) const {
  return std::ranges::any_of(directions, [&](Direction direction) {
    switch (kind) {
      case Kind::link:
      case Kind::congestion:
        return tree.crosses(message, link, direction);
      case Kind::whole_switch:
        return tree.above(message_of(message, direction).first, link.tier) == link;
      case Kind::path:
        return message == message_of(pairs.front(), direction);
      default:
        return false;
    }
  });
}

}  // namespace collscope::fabric
