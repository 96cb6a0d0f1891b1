// Paired comparison with a baseline.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "stats/quantiles.hpp"

namespace collscope::stats {

enum class Verdict { faster, slower, equivalent, inconclusive };
std::string_view name_of(Verdict verdict);

/// Times within this factor of each other count as the same.
inline constexpr double equivalence_margin = 1.03;

/// With too few pairs for an interval, only a larger factor than this counts as a lead.
inline constexpr double unconfirmed_margin = 1.1;

struct Comparison {
  double speedup = 1;
  std::optional<Interval> interval;
  Verdict verdict = Verdict::inconclusive;
  /// 1 if the candidate leads, -1 if the baseline does, and 0 for a tie. This follows the verdict.
  /// With too few pairs for one, a lead must exceed `unconfirmed_margin` and hold in every pair.
  int direction = 0;
  /// The timer is too coarse to tell the two apart, or to show that they are equivalent.
  bool is_below_step = false;
};

/// `speedups` holds baseline time / candidate time for each independent pair; at least one.
Comparison compare_pairs(std::vector<double> speedups);
/// For times that have no noise, and so no interval.
Comparison compare_exactly(double speedup);
/// Withdraws a verdict that a timer with this step cannot support, given the two median times.
Comparison limit_to_step(Comparison comparison, double baseline_ns, double candidate_ns,
                         double step_ns);

}  // namespace collscope::stats
