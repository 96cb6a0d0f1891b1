// Shows that the real library does what its file says.
//
// Just inside and just outside every threshold, the default with the file loaded must send exactly
// what the forced algorithm, or the default without the file, sends. Where traffic cannot tell a
// rule's algorithm from the default, Open MPI gets a copy of the file in which that rule names an
// algorithm that does not exist: just the calls inside the rule must then fail.
#pragma once

#include "formats/rules/decision_table.hpp"
#include "tune/trial_runs.hpp"

namespace collscope::tune {

/// Sets the `validation` of the table's rules. It rejects those that the library does not follow,
/// that slow other sizes down, or whose launch died, and returns whether it rejected any.
bool validate_library_rules(rules::DecisionTable& table, const ValidationContext& context);

}  // namespace collscope::tune
