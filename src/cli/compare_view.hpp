// A comparison of two runs, for a person.
#pragma once

#include "analysis/changes.hpp"

namespace collscope {

/// A tally, and a table of the cases that are news, or of `all`.
std::string render_changes(std::vector<CaseChange> changes, double factor, bool with_library,
                           bool all);
std::string render_environment(Table differences, bool all);
/// A sentence for each kind of doubt among the cases.
std::string render_doubts(const std::vector<CaseChange>& changes, double factor);
/// The last line where no case is a regression or in doubt. It says how much that proves.
std::string render_pass(const std::vector<CaseChange>& changes, double factor);

}  // namespace collscope
