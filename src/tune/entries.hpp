// The cases of a tuning: an experiment's, with variants of their parameters.
#pragma once

#include "plan/plan.hpp"
#include "tune/options.hpp"
#include "workload/demands.hpp"

namespace collscope {

/// With a tuning's own defaults, and the library's among the rivals. Throws InputError.
Experiment for_tuning(Experiment experiment);

/// Given `demands`, those replace the experiment's collectives and sizes. Cases that could not be
/// deployed are skipped, with the reason. Throws InputError.
Plan make_tuning_plan(Experiment experiment, const std::optional<std::vector<Demand>>& demands,
                      const Site& site, const TuningOptions& options);

}  // namespace collscope
