#include "fabric/roll_call.hpp"

#include <algorithm>

#include "fabric/rounds.hpp"
#include "support/random.hpp"

namespace collscope::fabric {
namespace {

constexpr std::size_t most_launches_at_once = 16;

// The rounds of one small launch. Only the pair of an odd node out needs a second.
using Group = std::vector<Matching>;

// The idle nodes carry the harness's messages, so they are tried too.
Group group_of_all(const std::vector<int>& nodes, Matching pairs, std::uint64_t seed) {
  std::vector<int> idle;
  std::ranges::set_difference(nodes, nodes_of({pairs}), std::back_inserter(idle));
  support::shuffle(idle, seed);
  for (std::size_t i = 1; i < idle.size(); i += 2) pairs.push_back({idle[i - 1], idle[i]});
  if (idle.size() % 2 == 0) return {pairs};
  return {pairs, {{pairs.back().first, idle.back()}}};
}

std::vector<Group> split_group(const Group& group) {
  const Matching& pairs = group[0];
  std::vector<Group> parts(std::min(pairs.size(), most_launches_at_once), Group(1));
  for (std::size_t i = 0; i < pairs.size(); ++i)
    parts[i * parts.size() / pairs.size()][0].push_back(pairs[i]);
  if (group.size() > 1) parts.back().push_back(group[1]);
  return parts;
}

class RollCall {
 public:
  RollCall(const LaunchAll& launch, std::uint64_t seed) : launch_(launch), seed_(seed) {}

  std::optional<Silence> run(const std::vector<int>& nodes, const Matching& pairs) {
    std::vector<Group> failed = failures_among(split_group(group_of_all(nodes, pairs, seed_)));
    if (healthy_.empty() && !find_healthy_pair(nodes)) return std::nullopt;
    std::vector<Group> smallest;
    while (!failed.empty()) {
      std::vector<Group> parts;
      for (const Group& group : failed) {
        if (group[0].size() == 1) smallest.push_back(group);
        if (group[0].size() > 1) std::ranges::move(split_group(group), std::back_inserter(parts));
      }
      failed = failures_among(parts);
    }
    std::vector<int> suspects;
    for (const Group& group : smallest)
      std::ranges::copy(nodes_of(group), std::back_inserter(suspects));
    std::erase_if(suspects, [&](int node) { return std::ranges::count(healthy_, node) > 0; });
    // A node is given up only if it fails with two partners.
    for (const int node : fail_with_healthy(fail_with_healthy(suspects)))
      silence_.nodes[node] = reasons_[node];
    for (const Group& group : smallest) try_pairs_again(group);
    return silence_;
  }

 private:
  // The healthy nodes are those of the largest launch that passed, so they can reach each other.
  std::vector<Group> failures_among(const std::vector<Group>& groups) {
    std::vector<Group> failed;
    for (std::size_t first = 0; first < groups.size(); first += most_launches_at_once) {
      const auto begin = groups.begin() + static_cast<std::ptrdiff_t>(first);
      const std::vector<Group> wave(
          begin, begin + std::min<std::ptrdiff_t>(most_launches_at_once, groups.end() - begin));
      const std::vector<LaunchReport> reports = launch_(wave);
      for (std::size_t i = 0; i < wave.size(); ++i) {
        const std::vector<int> nodes = nodes_of(wave[i]);
        if (const std::optional<std::string>& failure = reports[i].failure) {
          failed.push_back(wave[i]);
          for (const int node : nodes) reasons_[node] = *failure;
        } else if (nodes.size() > healthy_.size()) {
          healthy_ = nodes;
        }
      }
    }
    return failed;
  }

  bool find_healthy_pair(std::vector<int> nodes) {
    support::shuffle(nodes, seed_);
    nodes.resize(std::min(nodes.size(), 2 * most_launches_at_once));
    const int rounds = std::min(tournament_rounds(static_cast<int>(nodes.size())), 3);
    for (int round = 0; round < rounds && healthy_.empty(); ++round)
      failures_among(split_group({tournament_round(nodes, round)}));
    return !healthy_.empty();
  }

  std::vector<int> fail_with_healthy(std::vector<int> suspects) {
    std::vector<int> failed;
    while (!suspects.empty()) {
      std::vector<Group> wave;
      for (; !suspects.empty() && wave.size() < healthy_.size(); suspects.pop_back()) {
        const int node = suspects.back();
        wave.push_back({{{node, partner_for(node, wave)}}});
      }
      const std::vector<Group> failures = failures_among(wave);
      for (const Group& group : wave) {
        const bool has_failed = std::ranges::count(failures, group) > 0;
        (has_failed ? failed : healthy_).push_back(group[0][0].first);
      }
    }
    return failed;
  }

  int partner_for(int node, const std::vector<Group>& wave) {
    const auto partner = std::ranges::min_element(healthy_, {}, [&](int other) {
      const auto is_taken = [&](const Group& group) { return group[0][0].second == other; };
      return std::pair(std::ranges::any_of(wave, is_taken), tried_.contains({node, other}));
    });
    tried_.insert({node, *partner});
    return *partner;
  }

  // Two nodes that each answer others may still not answer each other.
  void try_pairs_again(const Group& group) {
    const auto is_silent = [&](int node) { return silence_.nodes.contains(node); };
    if (std::ranges::any_of(nodes_of(group), is_silent)) return;
    for (const Matching& round : group) {
      if (!failures_among({{round}}).empty())
        silence_.pairs[round[0].sorted()] = reasons_[round[0].first];
    }
  }

  const LaunchAll& launch_;
  std::uint64_t seed_;
  std::vector<int> healthy_;
  std::set<NodePair> tried_;
  std::map<int, std::string> reasons_;
  Silence silence_;
};

}  // namespace

std::optional<Silence> call_roll(const std::vector<int>& nodes, const Matching& pairs,
                                 const LaunchAll& launch, std::uint64_t seed) {
  return RollCall(launch, seed).run(nodes, pairs);
}

}  // namespace collscope::fabric
