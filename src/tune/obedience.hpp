// Shows that the real library does what its file says.
//
// Just inside and just outside every threshold, the default with the file loaded must send exactly
// what the forced algorithm, or the default without the file, sends. Where traffic cannot tell a
// rule's algorithm from the default, Open MPI gets a copy of the file in which that rule names an
// algorithm that does not exist: just the calls inside the rule must then fail.
#pragma once

#include <functional>

#include "experiment/plan.hpp"
#include "rules/decision_table.hpp"

namespace collscope {

struct Courtroom {
  const Site& site;
  /// Of the run that the rules come from.
  const Manifest& manifest;
  /// Where the trial runs go; it is emptied first.
  fs::path directory;
  /// Carries a plan out, or throws.
  std::function<void(const Plan&, const RunDirectory&)> carry_out;
};

/// Sets the obedience of the table's rules, and moves those that are disobeyed, or that slow other
/// sizes down, to its rejected ones.
void prove_obedience(DecisionTable& table, const Courtroom& court);

}  // namespace collscope
