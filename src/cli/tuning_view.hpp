// A decision table, for a person or a program.
#pragma once

#include "formats/rules/decision_table.hpp"
#include "results/table.hpp"

namespace collscope {

/// `all` adds the rejected rules.
std::string render(const DecisionTable& table, Display display);

}  // namespace collscope
