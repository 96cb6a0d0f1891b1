// Which of many cases became slower, and of which that cannot be told. docs/compare.md gives the
// method.
#pragma once

#include "stats/shift.hpp"

namespace collscope::stats {

/// A case without a verdict may pass only if it looks less slow than the first of these ratios, and
/// is shown to be less slow than the second. A larger threshold takes their place.
inline constexpr double suspect_ratio = 1.5;
inline constexpr double excluded_ratio = 2;

struct RegressionCase {
  /// Each side has at least `fewest_for_shift`.
  LaunchTimes times;
  /// How often launches were added to it after it could have been judged.
  int earlier_looks = 0;
};

struct RegressionResult {
  enum class Kind {
    slower,
    faster,
    equivalent,
    inconclusive,  ///< none of these is shown, but a large slowdown is ruled out
    looks_slower,
    too_noisy,
  };
  Kind kind = Kind::inconclusive;
  /// Of a change beyond the threshold, adjusted for the number of cases and of looks.
  double p_value = 1;
  /// For the last two kinds, the launches in each run that are likely to decide; otherwise 0.
  int enough_launches = 0;
};

/// `factor` is one plus the threshold.
std::vector<RegressionResult> test_regressions(const std::vector<RegressionCase>& cases,
                                               double factor);

}  // namespace collscope::stats
