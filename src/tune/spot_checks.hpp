// Times predicted rules against the default, at a job shape that had no part in predicting them.
#pragma once

#include "tune/trial_runs.hpp"
#include "tune/tuning_data.hpp"

namespace collscope::tune {

/// Gives each predicted rule that this site can launch its evidence, and sets aside those that do
/// not gain. Returns the algorithms that failed there, each with a note in the table.
std::set<AlgorithmKey> spot_check(rules::DecisionTable& table, const ValidationContext& context);

}  // namespace collscope::tune
