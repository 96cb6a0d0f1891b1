#include "fabric/round_runner.hpp"

#include <algorithm>
#include <numeric>

#include <spdlog/spdlog.h>

#include "fabric/rounds.hpp"
#include "support/random.hpp"

namespace collscope::fabric {
namespace {

void append_rounds(std::vector<FabricRound> more, int first, std::vector<FabricRound>& rounds) {
  for (std::size_t i = 0; i < more.size(); ++i) {
    FabricRound& round = rounds.at(first + i);
    more[i].insert(more[i].end(), round.begin(), round.end());
    round = std::move(more[i]);
  }
}

}  // namespace

RoundRunner::RoundRunner(TestSpec& spec, Prober& prober) : spec_(spec), prober_(prober) {}

std::vector<LaunchReport> RoundRunner::launch(std::vector<FabricOrder> orders) {
  for (FabricOrder& order : orders) {
    if (!prober_.can_choose_nodes()) {
      order.nodes.resize(spec_.nodes);
      std::iota(order.nodes.begin(), order.nodes.end(), 0);
    }
    for (const int node : spec_.hosts.empty() ? std::vector<int>{} : order.nodes)
      order.hosts.push_back(spec_.hosts[node]);
    order.message_bytes = spec_.message_bytes;
    order.iterations = spec_.iterations;
  }
  std::vector<LaunchReport> reports = prober_.launch(orders);
  for (const LaunchReport& report : reports) learn_from(report);
  return reports;
}

void RoundRunner::learn_from(const LaunchReport& report) {
  if (spec_.hosts.empty()) {
    for (const results::FabricNode& it : report.nodes) spec_.hosts.push_back(it.host);
  }
  for (const auto& [node, host, path] : report.nodes) {
    if (path.find('.') != std::string::npos) switch_paths_[spec_.hosts.at(node)] = path;
  }
}

// A small launch may have no healthy pair of its own.
std::vector<int> RoundRunner::with_witnesses(const std::vector<int>& nodes) const {
  constexpr std::size_t enough = 8;
  std::set<int> doubtful;
  for (const auto& [pair, reason] : silence_.pairs) doubtful.insert({pair.first, pair.second});
  std::set<int> all(nodes.begin(), nodes.end());
  for (int node = 0; node < spec_.nodes && all.size() < enough; ++node) {
    if (!silence_.nodes.contains(node) && !doubtful.contains(node)) all.insert(node);
  }
  return {all.begin(), all.end()};
}

// Returns whether it found something new.
bool RoundRunner::call_roll_of(const FabricOrder& order, const Matching& pairs,
                               const std::string& output) {
  const auto launch_all = [this](const std::vector<std::vector<Matching>>& groups) {
    std::vector<FabricOrder> orders;
    orders.reserve(groups.size());
    for (const std::vector<Matching>& rounds : groups)
      orders.push_back({.stage = roll_call_stage, .nodes = nodes_of(rounds), .matchings = rounds});
    return launch(std::move(orders));
  };
  const std::optional<Silence> found = call_roll(with_witnesses(order.nodes), pairs, launch_all,
                                                 support::mix(spec_.seed, roll_calls_++));
  if (!found) {
    throw MachineError(fmt::format("{}; {}",
                                   spec_.nodes == 2
                                       ? "the two nodes cannot be launched together, and with two "
                                         "it cannot tell which end is at fault"
                                       : "no two of the nodes can be launched together",
                                   output));
  }
  for (const auto& [node, reason] : found->nodes) {
    spdlog::warn("{} gives no answer, and is left out", spec_.hosts[node]);
    silence_.nodes.emplace(node, reason);
  }
  silence_.pairs.insert(found->pairs.begin(), found->pairs.end());
  return !found->nodes.empty() || !found->pairs.empty();
}

// If the round's own pairs have passed once, those that the launch itself needs are tried.
bool RoundRunner::find_cause(const FabricOrder& order, const std::string& output, bool is_repeat) {
  if (!prober_.can_choose_nodes() || spec_.hosts.empty()) return false;
  const bool has_pairs = order.first_round < order.end_round();
  const std::vector<Matching> rounds =
      is_repeat ? pairs_of_collectives(order.nodes)
                : std::vector<Matching>{has_pairs ? order.pairs_of(order.first_round) : Matching{}};
  return std::ranges::any_of(rounds,
                             [&](const Matching& it) { return call_roll_of(order, it, output); });
}

// A launch's own barriers may need any pair of its nodes. So one end of a silent path leaves it,
// and meets its other partners in a launch of its own.
void RoundRunner::part_silent_pairs(FabricOrder& order, std::vector<FabricRound>& rounds) {
  for (const auto& entry : std::map(silence_.pairs)) {
    const auto [stays, leaves] = entry.first;
    order.avoided.insert(entry.first);
    if (!std::ranges::binary_search(order.nodes, stays) ||
        !std::ranges::binary_search(order.nodes, leaves))
      continue;
    FabricOrder own{order.stage};
    for (int round = order.first_round; round < order.end_round(); ++round) {
      std::erase_if(own.matchings.emplace_back(order.pairs_of(round)),
                    [node = leaves](NodePair it) { return it.first != node && it.second != node; });
    }
    own.nodes = nodes_of(own.matchings);
    std::erase(order.nodes, leaves);
    append_rounds(run(own), order.first_round, rounds);
  }
}

std::vector<FabricRound> RoundRunner::run(FabricOrder order) {
  constexpr int most_unexplained_failures = 3;
  std::vector<FabricRound> rounds(order.end_round());
  for (int unexplained = 0;;) {
    part_silent_pairs(order, rounds);
    std::erase_if(order.nodes, [&](int node) { return silence_.nodes.contains(node); });
    if (order.nodes.size() < 2) return rounds;
    LaunchReport report = std::move(launch({order}).front());
    const auto done = static_cast<int>(report.rounds.size());
    append_rounds(std::move(report.rounds), order.first_round, rounds);
    ++launches_;
    rounds_ += done;
    order.first_round += done;
    if (done > 0) unexplained = 0;
    if (!report.failure && order.first_round >= order.end_round()) return rounds;
    if (!report.failure) continue;
    spdlog::warn("a launch failed ({}); looking for the cause", *report.failure);
    if (find_cause(order, report.output, unexplained == 1)) continue;
    if (++unexplained < most_unexplained_failures) continue;
    throw MachineError(fmt::format(
        "{} launches in a row failed, and {}; {}", unexplained,
        prober_.can_choose_nodes()
            ? "no node or pair fails by itself"
            : "the launcher's description has no {hosts} with which to leave a node out",
        report.output));
  }
}

}  // namespace collscope::fabric
