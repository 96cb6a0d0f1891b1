// What one replay of a script cost.
#pragma once

#include "formats/rules/decision_table.hpp"
#include "workload/progress.hpp"

namespace collscope {

struct ReplayOutcome {
  /// The slowest rank's.
  double total_ns = 0;
  /// By kind, and summed over the ranks.
  std::vector<KindCost> costs{};
  std::vector<std::string> algorithms{};

  void add(const RankCosts& rank);
};

/// Null where the default stays. `nodes` may be 0 for unknown.
const Rule* rule_for(const DecisionTable* table, const CallKind& kind, int nodes);
/// `default`, or `nccl/default`.
const char* baseline_of(const Call& call);

}  // namespace collscope
