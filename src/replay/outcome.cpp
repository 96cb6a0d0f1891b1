#include "replay/outcome.hpp"

#include <algorithm>

#include "formats/rules/decisions.hpp"
#include "model/nccl_names.hpp"

namespace collscope::replay {
namespace {

// Kinds are added up within each launch. A sum of their medians could exceed the median step.
StepCost cost_of(const std::vector<int>& kinds, const std::vector<ReplayOutcome>& launches,
                 const workload::WorkloadHeader& header, bool is_step) {
  StepCost cost;
  if (launches.empty()) return cost;
  const double shares = 1.0 * header.ranks * header.steps;
  std::vector<double> times_ns(launches.size());
  std::vector<double> exposed_ns(launches.size());
  for (std::size_t i = 0; i < launches.size(); ++i) {
    for (const int id : kinds) {
      times_ns[i] += static_cast<double>(launches[i].costs[id].time_ns) / shares;
      exposed_ns[i] += static_cast<double>(launches[i].costs[id].exposed_ns) / shares;
      if (i == 0 && !is_step) cost.algorithms.insert(launches[i].algorithms[id]);
    }
    if (is_step) times_ns[i] = launches[i].total_ns / header.steps;
  }
  std::ranges::sort(times_ns);
  if (is_step) cost.interval_ns = stats::median_interval(times_ns);
  cost.time_ns = stats::median(times_ns);
  cost.exposed_ns = stats::median(exposed_ns);
  return cost;
}

}  // namespace

void ReplayOutcome::add(const workload::RankCosts& rank) {
  total_ns = std::max(total_ns, static_cast<double>(rank.total_ns));
  for (const auto& [kind, cost] : rank.by_kind) {
    workload::KindCost& sum = costs.at(kind);
    sum = {sum.calls + cost.calls, sum.time_ns + cost.time_ns, sum.exposed_ns + cost.exposed_ns};
  }
}

std::optional<stats::Comparison> ReplayLaunches::gain() const {
  std::vector<double> gains;
  for (std::size_t i = 0; i < tuned.size(); ++i) {
    gains.push_back(std::max(plain[i].total_ns, 1.0) / std::max(tuned[i].total_ns, 1.0));
  }
  return gains.empty() ? std::nullopt : std::optional(stats::compare_pairs(gains));
}

std::vector<ReplayLine> ReplayReport::lines() const {
  std::map<std::tuple<std::string, Collective, bool, int, Count>, std::size_t> positions;
  std::vector<std::vector<int>> kinds_by_line(1);
  for (int id = 0; id < std::ssize(script.kinds); ++id) {
    const workload::CallKind& kind = script.kinds[id];
    const auto [entry, is_new] =
        positions.try_emplace({kind.group_name, kind.call.collective, kind.is_message,
                               kind.call.ranks, kind.call.bytes()},
                              kinds_by_line.size());
    (is_new ? kinds_by_line.emplace_back() : kinds_by_line[entry->second]).push_back(id);
    kinds_by_line[0].push_back(id);
  }
  std::vector<ReplayLine> all;
  for (const std::vector<int>& kinds : kinds_by_line) {
    const bool is_step = all.empty();
    ReplayLine line{is_step ? nullptr : &script.kinds[kinds.front()]};
    line.costs = {cost_of(kinds, launches.plain, header, is_step),
                  cost_of(kinds, launches.tuned, header, is_step)};
    for (const int id : kinds) {
      line.calls += static_cast<double>(launches.plain[0].costs[id].calls) /
                    (1.0 * header.ranks * header.steps);
      line.is_extrapolated = line.is_extrapolated || extrapolated.contains(id);
    }
    all.push_back(std::move(line));
  }
  std::stable_sort(all.begin() + 1, all.end(), [](const ReplayLine& a, const ReplayLine& b) {
    return std::pair(a.costs[0].exposed_ns, a.costs[0].time_ns) >
           std::pair(b.costs[0].exposed_ns, b.costs[0].time_ns);
  });
  return all;
}

const rules::Rule* rule_for(const rules::DecisionTable* table, const workload::CallKind& kind,
                            int nodes) {
  const Call& call = kind.call;
  if (table == nullptr || !kind.is_tunable) return nullptr;
  return rules::decide(*table, {call.collective, call.ranks, nodes, call.memory}, call.bytes(),
                       true)
      .rule;
}

const char* baseline_of(const Call& call) {
  return call.memory == Memory::device ? nccl_default : default_algorithm;
}

}  // namespace collscope::replay
