// What `collscope explain` knows of one case, and the forms in which it says so.
#pragma once

#include "analysis/critical_path.hpp"
#include "results/breakdown.hpp"
#include "results/diagnosis.hpp"
#include "topology/traffic.hpp"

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

/// `allreduce, 4 ranks, 1 MiB, float32 sum: ref/ring`, with the library and settings that matter.
std::string title_of(const Row& row);

/// One table for the sizes of each algorithm, then the slow ranks.
std::string render_digest(const std::vector<Explanation>& cases);
/// The critical path of one case, and then its phases and steps across its ranks.
std::string render_steps(const Explanation& explanation);
/// One row for each case, for programs.
Table explanation_table(const std::vector<Explanation>& cases);

}  // namespace collscope
