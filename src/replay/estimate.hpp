// A replay's cost, from the times in a run directory.
#pragma once

#include <set>

#include "replay/outcome.hpp"
#include "results/summary.hpp"

namespace collscope::replay {

class Estimator {
 public:
  /// `library` may be empty for the run's first. Throws InputError.
  Estimator(const results::RunDirectory& run, const std::string& library, bool may_extrapolate);

  const results::Summary& summary() const { return summary_; }
  /// Device memory, if the run has nothing else.
  Memory usual_memory() const;

  /// Times between two measured sizes lie on a straight line in log-log. Throws InputError, which
  /// lists the calls that were not measured.
  ReplayOutcome estimate(const workload::Script& script, const rules::DecisionTable* table);

  /// The kinds whose times are extrapolated, and what else the reader should know.
  std::set<int> extrapolated;
  std::set<std::string> notes;

 private:
  /// Returns what is lacking instead of a time, if need be.
  std::variant<double, std::string> time_of(const Call& call, int nodes,
                                            const std::string& algorithm, const Settings* settings,
                                            int kind);

  results::Summary summary_;
  bool may_extrapolate_;
};

}  // namespace collscope::replay
