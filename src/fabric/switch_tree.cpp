#include "fabric/switch_tree.hpp"

#include <algorithm>
#include <numeric>

#include "topology/network.hpp"

namespace collscope::fabric {

SwitchTree::SwitchTree(const std::vector<std::string>& hosts,
                       const std::vector<topology::Path>& paths)
    : by_switch_(hosts.size()) {
  std::iota(by_switch_.begin(), by_switch_.end(), 0);
  const auto add_tier = [&](const std::vector<int>& link_of_node, std::vector<std::string> names) {
    Tier& tier = tiers_.emplace_back(Tier{link_of_node, std::move(names), {}});
    tier.members.resize(tier.names.size());
    for (int node = 0; node < std::ssize(hosts); ++node)
      tier.members[link_of_node[node]].push_back(node);
  };
  add_tier(by_switch_, hosts);
  if (paths.empty()) return;
  topology::Topology known;
  for (std::size_t node = 0; node < hosts.size(); ++node) known.paths[hosts[node]] = paths[node];
  const topology::Network network = topology::place_ranks(Placement(by_switch_), hosts, known);
  for (const topology::Network::Level& level : network.levels) {
    if (level.domains.size() < 2) break;
    add_tier(level.domain_of_node, level.domains);
    std::ranges::stable_sort(by_switch_, {}, [&](int node) { return level.domain_of_node[node]; });
  }
}

}  // namespace collscope::fabric
