// Where the time of a measured case goes: its critical path, slow ranks, lower bound and traffic.
#pragma once

#include "analysis/critical_path.hpp"
#include "analysis/loaded_run.hpp"
#include "analysis/traffic/networks.hpp"
#include "results/breakdown.hpp"
#include "results/diagnosis.hpp"

namespace collscope {

struct Explanation {
  const Row* row;
  /// By rank.
  std::vector<std::string> hosts{};
  /// These four need a run with phases.
  std::optional<Breakdown> breakdown{};
  CriticalPath path{};
  std::vector<SlowRank> slow_ranks{};
  std::optional<double> bound_ns{};
  /// Between groups, where the case has several and its messages are known.
  std::optional<Count> global_bytes{};
  LinkLoad busiest_link{};
};

/// Explains those of the cases that have a time, and counts their traffic unless `networks` is
/// null. The result points into the run's summary. Throws InputError if none has a time.
std::vector<Explanation> explain_cases(const LoadedRun& run, const std::vector<int>& ids,
                                       Networks* networks);

}  // namespace collscope
