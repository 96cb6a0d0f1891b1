// Drives a tuning run: settings first, then algorithms under those, then the library's files.
#pragma once

#include "driver/prepare.hpp"
#include "formats/rules/decision_table.hpp"

namespace collscope::tune {

/// Measures what the tuning lacks, and writes its `tuning/`. If it is stopped, or the budget ends
/// before the rules are confirmed, it logs why and returns nothing.
std::optional<rules::DecisionTable> finish_tuning(const driver::PreparedRun& prepared,
                                                  host::StopSignals& signals);

}  // namespace collscope::tune
