// Derives rules from an existing run, measured here or imported. Nothing is timed again.
#pragma once

#include "config/site_config.hpp"
#include "formats/rules/decision_table.hpp"
#include "results/run_directory.hpp"
#include "tune/options.hpp"

namespace collscope::tune {

/// Writes `out/tuning/`. `library` is the run's name for one of its libraries; empty for the first.
/// Throws InputError.
rules::DecisionTable tune_from_run(const results::RunDirectory& run, const std::string& library,
                                   const config::SiteConfig& config, const TuningOptions& options,
                                   const fs::path& out);

}  // namespace collscope::tune
