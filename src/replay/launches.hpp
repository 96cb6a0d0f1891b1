// Replays a script on real or simulated ranks.
#pragma once

#include "config/experiment.hpp"
#include "replay/outcome.hpp"
#include "site/site.hpp"

namespace collscope::replay {

/// A checked call of a replay gave a wrong result, or a launch crashed or hung.
class ReplayFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The experiment gives the settings, the launches and their time limit. `tuning` may be empty.
/// Throws InputError, MachineError and ReplayFailure.
ReplayLaunches launch_replays(const workload::Script& script, const config::Experiment& experiment,
                              const site::Site& site, site::JobShape shape, const fs::path& tuning);

}  // namespace collscope::replay
