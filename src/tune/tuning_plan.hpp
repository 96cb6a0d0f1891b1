// Plans a tuning: the experiment's cases, and variants of them with other parameter values.
#pragma once

#include "driver/prepare.hpp"
#include "tune/options.hpp"
#include "workload/workload.hpp"

namespace collscope::tune {

/// Applies a tuning's defaults, and adds the library's own choice to the candidates. Throws
/// InputError.
config::Experiment for_tuning(config::Experiment experiment);

/// Unless the experiment names a library, chooses the site's one that a recorded program ran on.
void choose_library(config::Experiment& experiment, const workload::WorkloadHeader& header,
                    const std::string& site);

/// Plans a tuning of the experiment, or of the workload's calls if that is not null, and gives the
/// manifest to create its directory with. It writes nothing.
std::pair<driver::PreparedRun, results::Manifest> prepare_tuning(
    const driver::RunOptions& options, bool for_queue, const config::Experiment& experiment,
    const workload::Workload* workload, TuningOptions tuning);

}  // namespace collscope::tune
