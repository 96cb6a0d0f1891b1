// Carries out what a run still lacks of its plan, and outlives the cases that crash or hang.
#pragma once

#include "plan/plan.hpp"

namespace collscope::driver {

/// Returns why it stopped early (a signal, the budget, a launch that cannot start or write, work
/// that another job has locked), or nothing if the plan is complete. What was measured is in `run`
/// either way. Throws InputError if a runner refuses its launch before anything is measured.
std::optional<std::string> execute_plan(plan::Plan plan, const site::Site& site,
                                        const results::RunDirectory& run,
                                        host::StopSignals& signals);

}  // namespace collscope::driver
