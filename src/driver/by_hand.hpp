// A launch that the user started with mpirun, which plans for itself.
#pragma once

#include <functional>

#include "plan/plan.hpp"

namespace collscope::driver {

/// Before MPI starts: puts the experiment's settings into the environment, and starts the program
/// again if that changes it. Throws InputError for those that one launch cannot serve.
void apply_settings_by_hand(const config::Experiment& experiment,
                            const std::function<Catalogue()>& read_catalogue);

/// Starts a run in `run`, or joins one of the same experiment, and orders a launch of the cases
/// for `world`. Throws InputError if the experiment did not ask for that many ranks, or the
/// directory holds anything else.
results::LaunchDirectory order_launch_by_hand(config::Experiment experiment, const site::Site& site,
                                              const Placement& world, bool observes,
                                              const results::RunDirectory& run);

/// Whether every node has the ranks that a job shape asks for.
bool fits(site::JobShape shape, const Placement& world);

}  // namespace collscope::driver
