#include "measure/link_probe.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "measure/pair_probe.hpp"
#include "stats/quantiles.hpp"

namespace collscope::measure {
namespace {

// Returns the quickest of several ping-pongs, since a lower bound must hold for the fastest call.
double one_way_ns(Team& team, NodePair ranks, std::span<std::int64_t> out,
                  std::span<std::int64_t> in, int repeats) {
  const bool is_first = team.rank() == ranks.first;
  const int partner = is_first ? ranks.second : ranks.first;
  std::vector<double> times_ns;
  for (int i = 0; i < (team.is_simulated() ? 1 : repeats); ++i) {
    const std::int64_t start_ns = team.now_ns();
    if (is_first) team.send(out, partner);
    team.receive(in, partner);
    if (!is_first) team.send(out, partner);
    times_ns.push_back(static_cast<double>(team.now_ns() - start_ns) / 2);
  }
  return std::ranges::min(times_ns);
}

// The bandwidth is the best of several sizes, in buffers like those of the cases.
LinkSpeed speed_between(Team& team, NodePair ranks) {
  constexpr std::size_t most_words = 1 << 19;
  const GuardedBuffer buffer(2 * most_words * sizeof(std::int64_t), host_memory());
  auto* out = reinterpret_cast<std::int64_t*>(buffer.data());
  std::fill_n(out, 2 * most_words, 1);
  const auto time_of = [&](std::size_t words, int repeats) {
    return one_way_ns(team, ranks, {out, words}, {out + most_words, words}, repeats);
  };
  LinkSpeed speed{time_of(1, 101)};
  for (std::size_t words = most_words / 64; words <= most_words; words *= 4) {
    const double time_ns = time_of(words, 10);
    speed.bytes_per_ns =
        std::max(speed.bytes_per_ns, static_cast<double>(words * sizeof(std::int64_t)) /
                                         std::max({time_ns - speed.latency_ns, time_ns / 2, 1.0}));
  }
  return speed;
}

// Teams agree on integers, so figures travel in millionths.
constexpr double agreed_scale = 1e6;

// Collective, and the same on every rank.
LinkSpeed probe_link(Team& team, NodePair ranks) {
  team.barrier();
  LinkSpeed speed;
  if (team.rank() == ranks.first || team.rank() == ranks.second) speed = speed_between(team, ranks);
  if (team.rank() != ranks.first) speed = {};
  std::array<std::int64_t, 2> agreed{std::llround(speed.latency_ns * agreed_scale),
                                     std::llround(speed.bytes_per_ns * agreed_scale)};
  team.max(agreed);
  return {static_cast<double>(agreed[0]) / agreed_scale,
          static_cast<double>(agreed[1]) / agreed_scale};
}

// Each node meets two or three that are near it in the order of the ranks. Those are likely to be
// under its switch, where the pairs share no link.
std::vector<Matching> rounds_among_neighbours(int nodes) {
  std::vector<Matching> rounds(4);
  for (int node = 0; node + 1 < nodes; ++node) {
    rounds[node % 2].push_back({node, node + 1});
    if (node % 4 < 2 && node + 2 < nodes) rounds[2].push_back({node, node + 2});
  }
  if (nodes > 3) rounds[nodes % 2 == 0 ? 1 : 3].push_back({0, nodes - 1});
  std::erase(rounds, Matching{});
  return rounds;
}

struct NodeSurvey {
  NodePair best{0, 1};
  std::vector<SlowPort> slow_ports{};
};

// A path runs at the rate of its slowest link, so a node's best transfer shows what its port can
// do.
NodeSurvey survey_nodes(Team& team, const Placement& placement) {
  constexpr double least_slowdown = 1.5;
  const int nodes = placement.nodes();
  NodeSurvey survey;
  PairProbe probe(team, team.is_simulated() ? 1 << 16 : 1 << 20, 3);
  std::array<std::vector<std::int64_t>, 2> out_and_in;
  out_and_in.fill(std::vector<std::int64_t>(nodes, 1));
  std::int64_t best = 0;
  for (const Matching& round : rounds_among_neighbours(nodes)) {
    Matching ranks;
    for (const auto& [a, b] : round)
      ranks.push_back({placement.members(a)[0], placement.members(b)[0]});
    std::vector<std::int64_t> sent(nodes);
    sent[placement.node_of(team.rank())] =
        std::llround(probe.measure(ranks).bytes_per_ns * agreed_scale);
    team.max(sent);
    for (const NodePair& pair : round) {
      for (const auto& [from, to] : {pair, pair.reversed()}) {
        out_and_in[0][from] = std::max(out_and_in[0][from], sent[from]);
        out_and_in[1][to] = std::max(out_and_in[1][to], sent[from]);
      }
      const std::int64_t slower_way = std::min(sent[pair.first], sent[pair.second]);
      if (slower_way > best) survey.best = pair;
      best = std::max(best, slower_way);
    }
  }
  for (const bool is_inward : {false, true}) {
    const std::vector<std::int64_t>& rates = out_and_in.at(is_inward ? 1 : 0);
    const double usual = stats::median({rates.begin(), rates.end()});
    for (int node = 0; node < nodes; ++node) {
      const double slowdown = usual / static_cast<double>(rates[node]);
      if (slowdown > least_slowdown)
        survey.slow_ports.push_back({placement.members(node)[0], is_inward, slowdown});
    }
  }
  return survey;
}

}  // namespace

Links probe_links(Team& team, const Placement& placement) {
  NodeSurvey survey = placement.nodes() > 2 ? survey_nodes(team, placement) : NodeSurvey{};
  Links links{.slow_ports = std::move(survey.slow_ports)};
  for (const int node : {survey.best.first, survey.best.second}) {
    if (node >= placement.nodes() || placement.members(node).size() < 2) continue;
    const LinkSpeed own =
        probe_link(team, {placement.members(node)[0], placement.members(node)[1]});
    const LinkSpeed other = links.within_node.value_or(own);
    links.within_node = {std::min(own.latency_ns, other.latency_ns),
                         std::max(own.bytes_per_ns, other.bytes_per_ns)};
  }
  if (placement.nodes() > 1) {
    links.between_nodes = probe_link(
        team, {placement.members(survey.best.first)[0], placement.members(survey.best.second)[0]});
  }
  return links;
}

}  // namespace collscope::measure
