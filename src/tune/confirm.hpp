// Tests the proposed rules on launches that had no part in choosing them.
#pragma once

#include "tune/merge.hpp"

namespace collscope {

struct ConfirmationRule {
  double margin = 0.03;
  /// A rule that these leave undecided gets as many again.
  int launches = 6;
};

struct Confirmation {
  /// The next fresh round, from 1; 0 once every rule is decided.
  int round = 0;
  /// For that round, by course.
  std::vector<std::vector<MeasureRequest>> errands{};
  /// Complete once `round` is 0.
  std::vector<Rule> accepted{};
  std::vector<Rule> rejected{};
};

/// The chance that any accepted rule is no faster than the default is at most 5%.
Confirmation confirm(const std::vector<SearchSpace>& courses, const ConfirmationRule& rule);

/// The proposals as they are, for a simulation or a run that cannot be repeated.
std::vector<Rule> unconfirmed_rules(const std::vector<SearchSpace>& courses, double margin);

}  // namespace collscope
