// Drives a tuning run: settings first, then algorithms under those, then the library's files.
#pragma once

#include "formats/rules/decision_table.hpp"
#include "host/process.hpp"
#include "plan/plan.hpp"

namespace collscope::tune {

/// Does what the run still lacks, and writes its `tuning/`. Throws MachineError if it is stopped,
/// or if the budget (0 for none) ends before the rules are confirmed.
rules::DecisionTable run_tuning(const site::Site& site, const results::RunDirectory& run,
                                std::int64_t budget_ns, host::StopSignals& signals);

}  // namespace collscope::tune
