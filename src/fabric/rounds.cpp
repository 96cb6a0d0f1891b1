#include "fabric/rounds.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace collscope::fabric {
namespace {

// The links of a tier that hang on each switch above them.
std::vector<std::vector<int>> siblings_in(const SwitchTree& tree, int tier, std::uint64_t seed) {
  const bool is_top = tier + 1 == tree.tiers();
  std::vector<std::vector<int>> families(is_top ? 1 : tree.links_in(tier + 1));
  for (int index = 0; index < tree.links_in(tier); ++index) {
    const int node = tree.below({tier, index}).front();
    families[is_top ? 0 : tree.above(node, tier + 1).index].push_back(index);
  }
  for (std::vector<int>& family : families) support::shuffle(family, support::mix(seed, family[0]));
  return families;
}

// Node i of one switch meets node i + shift of the other. Routing that goes by the destination then
// spreads the pairs evenly over the uplinks. Where one switch has more, its nodes take turns.
void pair_switches(std::vector<int> first, std::vector<int> second, int round, Matching& into) {
  if (first.size() > second.size()) std::swap(first, second);
  const std::size_t shift = round * (first.size() == second.size() ? 1 : first.size());
  for (std::size_t i = 0; i < first.size(); ++i)
    into.push_back({first[i], second[(i + shift) % second.size()]});
}

}  // namespace

std::vector<Matching> quick_rounds(const SwitchTree& tree, std::uint64_t seed) {
  std::vector<Matching> rounds;
  for (int tier = 0; tier < tree.tiers(); ++tier) {
    const auto families = siblings_in(tree, tier, support::mix(seed, tier));
    // Of an odd number, one sits out in each round, and still needs two partners.
    const bool has_byes = std::ranges::any_of(
        families, [](const std::vector<int>& it) { return it.size() > 1 && it.size() % 2 == 1; });
    for (int round = 0; round < (tier == 0 || has_byes ? 3 : 2); ++round) {
      Matching pairs;
      for (const std::vector<int>& family : families) {
        for (const auto& [a, b] : tournament_round(family, round))
          pair_switches(tree.below({tier, a}), tree.below({tier, b}), round, pairs);
      }
      if (!pairs.empty() && std::ranges::count(rounds, pairs) == 0) rounds.push_back(pairs);
    }
  }
  return rounds;
}

std::vector<Matching> pairs_of_collectives(const std::vector<int>& nodes) {
  constexpr int few = 16;
  const int count = static_cast<int>(nodes.size());
  std::vector<Matching> rounds;
  for (int round = 0; count <= few && round < tournament_rounds(count); ++round)
    rounds.push_back(tournament_round(nodes, round));
  for (int distance = 1; count > few && distance < count; distance *= 2) {
    // The last round has the pairs that wrap around.
    std::array<Matching, 3> own;
    for (int rank = 0; rank < count; ++rank) {
      const int other = rank + distance;
      if (other < count) own.at(rank / distance % 2).push_back({nodes[rank], nodes[other]});
      if (other >= count && 2 * distance < count)
        own[2].push_back({nodes[rank], nodes[other - count]});
    }
    rounds.insert(rounds.end(), own.begin(), own.end());
  }
  std::erase(rounds, Matching{});
  return rounds;
}

std::vector<Uplink> QuietRound::links_of(const Matching& probe) const {
  std::vector<Uplink> links;
  for (const auto& [first, second] : probe) {
    for (int tier = 0; tier < tree_->distance(first, second); ++tier)
      links.insert(links.end(), {tree_->above(first, tier), tree_->above(second, tier)});
  }
  return links;
}

bool QuietRound::has_room_for(const Matching& probe) const {
  return std::ranges::none_of(links_of(probe), [&](Uplink link) { return taken_.contains(link); });
}

bool QuietRound::add(const Matching& probe) {
  if (!has_room_for(probe)) return false;
  std::ranges::copy(links_of(probe), std::inserter(taken_, taken_.end()));
  pairs_.insert(pairs_.end(), probe.begin(), probe.end());
  return true;
}

std::vector<int> nodes_of(const std::vector<Matching>& rounds) {
  std::set<int> nodes;
  for (const Matching& round : rounds) {
    for (const auto& [first, second] : round) nodes.insert({first, second});
  }
  return {nodes.begin(), nodes.end()};
}

}  // namespace collscope::fabric
