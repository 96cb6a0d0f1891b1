// Plans a tuning: the experiment's cases, and variants of them with other parameter values.
#pragma once

#include "plan/plan.hpp"
#include "tune/options.hpp"
#include "workload/demands.hpp"

namespace collscope::tune {

/// Applies a tuning's defaults, and adds the library's own choice to the candidates. Throws
/// InputError.
config::Experiment for_tuning(config::Experiment experiment);

/// Given `demands`, those replace the experiment's collectives and sizes. Cases that could not be
/// deployed are skipped, with the reason. Throws InputError.
plan::Plan make_tuning_plan(config::Experiment experiment,
                            const std::optional<std::vector<workload::Demand>>& demands,
                            const site::Site& site, const TuningOptions& options);

}  // namespace collscope::tune
