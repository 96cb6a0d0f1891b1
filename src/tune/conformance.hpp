// Tries a table's rules on the real library, with legal calls that timing never makes.
//
// All rules of a rank count share a launch. A call that fails is made again without the rules, and
// counts against its rule only if it is right then.
#pragma once

#include "tune/conformance_launch.hpp"

namespace collscope::tune {

/// Gives each rule that fails an objection, and marks those that pass as checked. The library's own
/// faults become notes. Rules that cannot be launched here stay as they are. Throws MachineError.
void check_conformance(rules::DecisionTable& table, const ConformanceSetup& setup);

}  // namespace collscope::tune
