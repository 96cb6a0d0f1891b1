// What the replays of a script cost, launch by launch and summed up for one step.
#pragma once

#include <set>

#include "formats/rules/decision_table.hpp"
#include "stats/verdict.hpp"
#include "workload/progress.hpp"

namespace collscope::replay {

struct ReplayOutcome {
  /// The slowest rank's.
  double total_ns = 0;
  /// By kind, and summed over the ranks.
  std::vector<workload::KindCost> costs{};
  std::vector<std::string> algorithms{};

  void add(const workload::RankCosts& rank);
};

struct ReplayLaunches {
  /// One outcome for each launch; they are pairs.
  std::vector<ReplayOutcome> plain{};
  std::vector<ReplayOutcome> tuned{};

  /// The speed-up of the tuned launches, if there are any.
  std::optional<stats::Comparison> gain() const;
};

/// The times of one step on the mean rank, as medians over the launches.
struct StepCost {
  double time_ns = 0;
  double exposed_ns = 0;
  std::set<std::string> algorithms{};
  /// Only the whole step has it. Its `time_ns` is that of the slowest rank.
  std::optional<stats::Interval> interval_ns{};
};

/// The whole step, or the calls of one shape in all groups of one name.
struct ReplayLine {
  /// It is null for the whole step.
  const workload::CallKind* kind = nullptr;
  double calls = 0;
  /// The default's cost comes first, and then the tuned one.
  std::array<StepCost, 2> costs{};
  bool is_extrapolated = false;
};

struct ReplayReport {
  workload::WorkloadHeader header;
  /// The replay's own notes go before the header's, which end with the account of the sources.
  std::vector<std::string> notes;
  workload::Script script{};
  ReplayLaunches launches{};
  std::string library{};
  bool is_simulated = false;
  bool is_estimated = false;
  /// The ids of the kinds whose times are extrapolated.
  std::set<int> extrapolated{};

  /// The step comes first, and then the calls by their exposed time.
  std::vector<ReplayLine> lines() const;
};

/// Null where the default stays. `nodes` may be 0 for unknown.
const rules::Rule* rule_for(const rules::DecisionTable* table, const workload::CallKind& kind,
                            int nodes);
/// `default`, or `nccl/default`.
const char* baseline_of(const Call& call);

}  // namespace collscope::replay
