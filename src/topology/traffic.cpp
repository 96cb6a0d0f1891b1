#include "topology/traffic.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/units.hpp"

namespace collscope::topology {
namespace {

// Among equal loads, the one with the lowest key is chosen.
std::pair<Count, Count> heaviest(const std::unordered_map<Count, Count>& loads) {
  return *std::ranges::max_element(
      loads, {}, [](const auto& load) { return std::pair(load.second, -load.first); });
}

void require_traffic_limit(Count sum, Count more) {
  if (more <= (Count{1} << 62U) - sum) return;
  throw InputError("the traffic is beyond the limit of 2^62 bytes; take a smaller size");
}

}  // namespace

void Traffic::add(const Flow& flow) {
  if (flow.from == flow.to) return;  // some libraries copy by sending to themselves
  require_traffic_limit(total.bytes, flow.bytes);
  const auto count = [&](Volume& volume) {
    volume.bytes += flow.bytes;
    volume.messages += flow.messages;
  };
  count(total);
  const int from = network_.placement.node_of(flow.from);
  const int to = network_.placement.node_of(flow.to);
  if (from == to) return;
  count(between_nodes);
  for (std::size_t level = 0; level < across.size(); ++level) {
    const std::vector<int>& domain = network_.levels[level].domain_of_node;
    if (domain[from] == domain[to]) return;
    count(across[level]);
  }
  const std::vector<int>& group = network_.groups().domain_of_node;
  uplinks_[2 * Count{group[from]}] += flow.bytes;
  uplinks_[2 * Count{group[to]} + 1] += flow.bytes;
  if (network_.torus_sides.empty()) {
    links_[group[from] * support::max_ranks + group[to]] += flow.bytes;
    return;
  }
  network_.for_each_hop(from, to, [&](int here, int next) {
    require_traffic_limit(hop_bytes, flow.bytes);
    links_[here * support::max_ranks + next] += flow.bytes;
    hop_bytes += flow.bytes;
  });
}

LinkLoad Traffic::busiest_link() const {
  if (links_.empty()) return {};
  const auto [ends, bytes] = heaviest(links_);
  const auto name_of_end = [&](Count end) {
    return network_.torus_sides.empty() ? network_.groups().domains[end]
                                        : network_.describe_position(static_cast<int>(end));
  };
  return {fmt::format("{} to {}", name_of_end(ends / support::max_ranks),
                      name_of_end(ends % support::max_ranks)),
          bytes};
}

LinkLoad Traffic::busiest_uplink() const {
  if (uplinks_.empty()) return {};
  const auto [key, bytes] = heaviest(uplinks_);
  return {(key % 2 == 0 ? "out of " : "into ") + network_.groups().domains[key / 2], bytes};
}

}  // namespace collscope::topology
