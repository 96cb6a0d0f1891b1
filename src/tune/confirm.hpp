// Tests the proposed rules on launches that had no part in choosing them.
#pragma once

#include "tune/proposals.hpp"

namespace collscope::tune {

struct ConfirmationRule {
  double margin = 0.03;
  /// A rule that is still undecided after this many launches gets as many again.
  int launches = 6;
};

struct Confirmation {
  /// The next confirming round to launch, from 1; 0 once every rule is decided.
  int round = 0;
  /// What that round has to measure, for each search space.
  std::vector<std::vector<MeasureRequest>> requests{};
  /// These two are filled in once `round` is 0.
  std::vector<rules::Rule> accepted{};
  std::vector<rules::Rule> rejected{};
};

/// The chance that any accepted rule is no faster than the default is at most 5%.
Confirmation confirm(const std::vector<SearchSpace>& spaces, const ConfirmationRule& rule);

/// Turns the proposals into rules without testing them, for a simulation or a run that cannot be
/// repeated.
std::vector<rules::Rule> unconfirmed_rules(const std::vector<SearchSpace>& spaces, double margin);

}  // namespace collscope::tune
