#include "model/helper_ranks.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "support/text.hpp"

namespace collscope {

HelperRanks HelperRanks::of(const Case& which) {
  const Background& background = which.call.background;
  if (background.pattern != Background::Pattern::none)
    return {Role::background, background.ranks_per_node, background.nodes};
  if (abilities_of(which.algorithm).backend != "onesided") return {};
  const AlgorithmId id(which.algorithm);
  const auto each = [&](const char* parameter) {
    return static_cast<int>(id.number(parameter, 1));
  };
  const std::string& helper = id.family == "offload" ? id.name : id.executor;
  if (helper == "agent") return {Role::agents, each("agents")};
  return helper == "in_network" ? HelperRanks{Role::reducers, each("reducers")} : HelperRanks{};
}

std::vector<int> HelperRanks::computing_ranks(const Placement& world) const {
  const int each = on_each_of(world.nodes());
  if (world.fewest_members() <= each || world.nodes() <= nodes) {
    throw InputError(fmt::format("no rank is left to compute, since {} set aside; start more",
                                 nodes > 0 ? support::plural(nodes, "node") + " would be"
                                           : fmt::format("on each node {} would be", each)));
  }
  std::vector<int> ranks;
  for (int rank = 0; rank < world.ranks(); ++rank) {
    const Count node = world.node_of(rank);
    const bool is_on_further_node =
        (node + 1) * nodes / world.nodes() > node * nodes / world.nodes();
    if (!is_on_further_node &&
        world.local_rank(rank) + each < std::ssize(world.members(world.node_of(rank))))
      ranks.push_back(rank);
  }
  if (role == Role::background && world.ranks() - std::ssize(ranks) < 2)
    throw InputError("background traffic takes at least two ranks; raise its ranks or nodes");
  return ranks;
}

}  // namespace collscope
