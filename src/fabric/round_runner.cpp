#include "fabric/round_runner.hpp"

#include <numeric>

#include <spdlog/spdlog.h>

#include "fabric/rounds.hpp"
#include "support/random.hpp"

namespace collscope::fabric {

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

// If the round's own pairs have passed once, others are tried.
bool RoundRunner::find_cause(const FabricOrder& order, const LaunchReport& report, bool is_repeat) {
  if (!prober_.can_choose_nodes() || spec_.hosts.empty()) return false;
  const auto launch_all = [this](const std::vector<std::vector<Matching>>& groups) {
    std::vector<FabricOrder> orders;
    orders.reserve(groups.size());
    for (const std::vector<Matching>& rounds : groups)
      orders.push_back({.stage = roll_call_stage, .nodes = nodes_of(rounds), .matchings = rounds});
    return launch(std::move(orders));
  };
  const bool has_pairs = order.first_round < order.end_round() && !is_repeat;
  const std::optional<Silence> found =
      call_roll(order.nodes, has_pairs ? order.pairs_of(order.first_round) : Matching{}, launch_all,
                support::mix(spec_.seed, roll_calls_++));
  if (!found) {
    throw MachineError(fmt::format("{}; {}",
                                   order.nodes.size() == 2
                                       ? "the two nodes cannot be launched together, and with two "
                                         "it cannot tell which end is at fault"
                                       : "no two of the nodes can be launched together",
                                   report.output));
  }
  const std::size_t known = silence_.nodes.size() + silence_.pairs.size();
  for (const auto& [node, reason] : found->nodes) {
    spdlog::warn("{} gives no answer, and is left out", spec_.hosts[node]);
    silence_.nodes.emplace(node, reason);
  }
  silence_.pairs.insert(found->pairs.begin(), found->pairs.end());
  return silence_.nodes.size() + silence_.pairs.size() > known;
}

std::vector<FabricRound> RoundRunner::run(FabricOrder order) {
  constexpr int most_unexplained_failures = 3;
  std::vector<FabricRound> rounds;
  for (int unexplained = 0;;) {
    std::erase_if(order.nodes, [&](int node) { return silence_.nodes.contains(node); });
    for (const auto& [pair, reason] : silence_.pairs) order.avoided.insert(pair);
    if (order.nodes.size() < 2) break;
    LaunchReport report = std::move(launch({order}).front());
    ++launches_;
    if (!report.rounds.empty()) unexplained = 0;
    order.first_round += static_cast<int>(report.rounds.size());
    rounds_ += static_cast<int>(report.rounds.size());
    std::ranges::move(report.rounds, std::back_inserter(rounds));
    if (!report.failure && order.first_round >= order.end_round()) break;
    if (!report.failure) continue;
    spdlog::warn("a launch failed ({}); looking for the cause", *report.failure);
    if (find_cause(order, report, unexplained > 0) || ++unexplained < most_unexplained_failures)
      continue;
    throw MachineError(fmt::format(
        "{} launches in a row failed, and {}; {}", unexplained,
        prober_.can_choose_nodes()
            ? "no node or pair fails by itself"
            : "the launcher's description has no {hosts} with which to leave a node out",
        report.output));
  }
  rounds.resize(order.end_round());
  return rounds;
}

}  // namespace collscope::fabric
