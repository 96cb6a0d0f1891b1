// Derives rules from an existing run, measured here or imported. Nothing is timed again.
#pragma once

#include "formats/rules/decision_table.hpp"
#include "results/run_directory.hpp"
#include "tune/options.hpp"

namespace collscope::tune {

/// Writes `out/tuning/`, which must not exist, and leaves nothing there if it fails. `library` is
/// the run's name for one of its libraries; empty for the first. Throws InputError.
rules::DecisionTable derive_tuning(const results::RunDirectory& run, const std::string& library,
                                   const std::string& site, const TuningOptions& tuning,
                                   const fs::path& out);

}  // namespace collscope::tune
