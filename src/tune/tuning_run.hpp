// Starts and finishes the run directory of a tuning.
#pragma once

#include "driver/prepare.hpp"
#include "formats/rules/decision_table.hpp"
#include "tune/options.hpp"
#include "workload/workload.hpp"

namespace collscope::tune {

/// Plans a tuning of the experiment, or of the workload's calls if that is not null, and gives the
/// manifest to create its directory with. It writes nothing.
std::pair<driver::PreparedRun, results::Manifest> prepare_tuning(
    const driver::RunOptions& options, bool for_queue, const config::Experiment& experiment,
    const workload::Workload* workload, TuningOptions tuning);

/// Measures what the tuning lacks. If that stops early, it logs why and returns nothing.
std::optional<rules::DecisionTable> finish_tuning(const driver::PreparedRun& prepared,
                                                  host::StopSignals& signals);

/// Does `tune_from_run` into a directory that has no tuning, and leaves nothing there if it fails.
rules::DecisionTable derive_tuning(const results::RunDirectory& run, const std::string& library,
                                   const std::string& site, const TuningOptions& tuning,
                                   const fs::path& out);

}  // namespace collscope::tune
