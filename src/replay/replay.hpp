// Replays a workload on real or simulated ranks, or estimates the replay from a run.
#pragma once

#include "config/experiment.hpp"
#include "replay/outcome.hpp"

namespace collscope::replay {

struct ReplayOptions {
  std::string tuning;
  std::string scale = "1";
  std::string site;
  /// With this run directory, the times are estimated and nothing is launched.
  std::string from;
  bool extrapolate = false;

  double scale_factor() const;
};

/// The ranks that an experiment asks a workload to have, or 0 if it leaves that to the workload.
int asked_ranks(const config::Experiment& experiment);
/// Puts consecutive ranks on each node, whatever the workload recorded.
void place_in_blocks(workload::Workload& workload, int ranks_per_node);

/// Throws InputError, MachineError and ReplayFailure.
ReplayReport replay_workload(const workload::Workload& workload,
                             const config::Experiment& experiment, const ReplayOptions& options);

}  // namespace collscope::replay
