#include "runner/fabric_launch.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "measure/pair_probe.hpp"
#include "results/fabric_launch.hpp"
#include "runner/agreement.hpp"
#include "runner/metadata.hpp"
#include "support/host_list.hpp"

namespace collscope::runner {
namespace {

// Launchers order the hosts as they like, and a scheduler may have a name of its own for each.
std::vector<results::FabricNode> identify_nodes(const results::FabricOrder& order,
                                                const support::Json& ranks) {
  std::map<std::string, int> unclaimed;
  for (std::size_t i = 0; i < order.hosts.size(); ++i) unclaimed[order.hosts[i]] = order.nodes[i];
  std::vector<results::FabricNode> nodes;
  for (const support::Json& rank : ranks) {
    const std::string host = rank.at("host");
    const std::string short_name = support::short_host_name(host);
    auto named = unclaimed.end();
    for (const std::string& name : {host, short_name, rank.value("scheduler_name", "")}) {
      if (named == unclaimed.end()) named = unclaimed.find(name);
    }
    if (named == unclaimed.end()) {
      named = unclaimed.lower_bound(short_name + ".");
      if (named != unclaimed.end() && !named->first.starts_with(short_name + "."))
        named = unclaimed.end();
    }
    if (named == unclaimed.end() && !order.hosts.empty()) {
      throw InputError(fmt::format(
          "a rank started on {}, which is none of the hosts that were asked for, such as {}; name "
          "the hosts as `hostname` does",
          host, unclaimed.begin()->first));
    }
    nodes.push_back({order.hosts.empty() ? order.nodes.at(nodes.size()) : named->second, host,
                     rank.at("switch_path")});
    if (named != unclaimed.end()) unclaimed.erase(named);
  }
  return nodes;
}

void require_one_rank_on_each(backend::Bootstrap& bootstrap, const results::FabricOrder& order) {
  const int nodes = static_cast<int>(order.nodes.size());
  if (bootstrap.team().size() == nodes && bootstrap.placement().nodes() == nodes) return;
  throw InputError(fmt::format(
      "asked for one rank on each of {}, but the launcher started {} on {}; check that it belongs "
      "to {}",
      support::plural(nodes, "node"), support::plural(bootstrap.team().size(), "rank"),
      support::plural(bootstrap.placement().nodes(), "node"), bootstrap.catalogue().library));
}

results::FabricRound readings_of(const Matching& pairs, const std::map<int, int>& rank_of,
                                 const std::vector<std::string>& speeds) {
  results::FabricRound round;
  for (const NodePair& pair : pairs) {
    for (const auto& [from, to] : {pair, pair.reversed()}) {
      const support::Json speed = support::Json::parse(speeds[rank_of.at(from)]);
      round.push_back({from, to, speed[0].get<float>() / 1e3F, speed[1].get<float>()});
    }
  }
  return round;
}

}  // namespace

void run_fabric_launch(backend::Bootstrap& bootstrap, const results::LaunchDirectory& launch) {
  measure::Team& team = bootstrap.team();
  std::string text;
  agree_on(team, [&] {
    if (team.rank() == 0) text = support::read_file(launch.path() / "order.json").value_or("");
  });
  const results::FabricOrder order = results::parse_fabric_order(team.broadcast(text, 0));
  agree_on(team, [&] { require_one_rank_on_each(bootstrap, order); });

  const support::Json system = gather_system(bootstrap);
  std::optional<results::FabricWriter> writer;
  std::map<int, int> rank_of;
  agree_on(team, [&] {
    if (team.rank() != 0) return;
    const std::vector<results::FabricNode> nodes = identify_nodes(order, system.at("ranks"));
    for (int rank = 0; rank < team.size(); ++rank) rank_of[nodes[rank].node] = rank;
    writer.emplace(launch, nodes, system);
  });
  std::vector<std::int64_t> ranks(order.nodes.back() + 1);
  for (const auto& [node, rank] : rank_of) ranks[node] = rank;
  team.max(ranks);

  bootstrap.skip_data(true);
  measure::PairProbe probe(team, order.message_bytes, order.iterations);
  for (int round = order.first_round; round < order.end_round(); ++round) {
    const Matching pairs = order.pairs_of(round);
    Matching of_ranks;
    for (const auto& [first, second] : pairs)
      of_ranks.push_back({static_cast<int>(ranks[first]), static_cast<int>(ranks[second])});
    const LinkSpeed own = probe.measure(of_ranks);
    const std::vector<std::string> speeds =
        team.gather(fmt::format("[{:.7g},{:.7g}]", own.latency_ns, own.bytes_per_ns));
    agree_on(team, [&] {
      if (writer) writer->add(readings_of(pairs, rank_of, speeds));
      if (has_stop_signal()) throw MachineError("stopped by a signal");
    });
  }
  agree_on(team, [&] {
    if (writer) writer->flush();
  });
}

}  // namespace collscope::runner
