// Where the time of a measured case goes: its critical path, slow ranks, lower bound and traffic.
#pragma once

#include <memory>
#include <span>

#include "analysis/critical_path.hpp"
#include "analysis/loaded_run.hpp"
#include "analysis/traffic/networks.hpp"
#include "results/breakdown.hpp"
#include "results/diagnosis.hpp"

namespace collscope::analysis {

struct Explanation {
  const results::Row* row;
  /// By rank.
  std::span<const std::string> hosts{};
  std::span<const std::string> timeline_hosts{};
  /// The cases of one call to `explain_cases` share what those two point into.
  std::shared_ptr<std::map<int, results::RankLocations>> locations{};
  /// These four need a run with phases.
  std::optional<results::Breakdown> breakdown{};
  CriticalPath path{};
  std::vector<results::SlowRank> slow_ranks{};
  std::optional<double> bound_ns{};
  /// Between groups, where the case has several and its messages are known.
  std::optional<Count> global_bytes{};
  topology::LinkLoad busiest_link{};
  /// It has so many messages that they were not counted.
  bool has_uncounted_traffic = false;
  /// What a test of the fabric says of the links among its hosts.
  std::vector<std::string> faults{};
};

/// Explains those of the cases that have a time, and counts their traffic unless `networks` is
/// null. The result points into the run's summary. Throws InputError if none has a time.
std::vector<Explanation> explain_cases(const LoadedRun& run, const std::vector<int>& ids,
                                       Networks* networks);

}  // namespace collscope::analysis
