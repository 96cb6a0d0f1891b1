// Whether two independent sets of launches differ, among many such pairs.
#pragma once

#include <vector>

#include "stats/shared_noise.hpp"

namespace collscope::stats {

/// The fewest launches on each side that `estimate_shifts` takes.
inline constexpr int fewest_for_shift = 3;

/// The times of one case's launches, each side in ascending order.
struct LaunchTimes {
  std::vector<double> before;
  std::vector<double> after;
};

/// What the launches say of the ratio of a case's new time to its old one.
///
/// Order statistics will not do here: six launches against six give no p-value below 1/924, and so
/// no verdict among 50 cases. So the logarithms of the times get Welch's test and, since one stray
/// launch blinds that, also Yuen's on means trimmed by a fifth (Biometrika 61, 1974).
struct Shift {
  struct Test {
    /// The new mean logarithm less the old.
    double difference = 0;
    /// The standard error of that, over the deviation of one launch.
    double error_scale = 0;
    Noise noise{};
    /// Its part of the significance level, and 0 if it has nothing to add.
    double share = 0;
  };
  Test whole;
  Test trimmed;

  /// One-sided p-values, which are small if the true ratio is above or below the given one.
  double p_above(double ratio) const;
  double p_below(double ratio) const;
  /// What more launches would show if the differences and the noise stayed as they are.
  Shift with_errors_scaled(double scale) const;
};

/// One for each case. The cases share what they show of the noise.
std::vector<Shift> estimate_shifts(const std::vector<LaunchTimes>& cases);

/// Holm's adjustment (1979): of the claims whose adjusted p-value is below a level, the chance that
/// any is false is at most that level.
std::vector<double> holm_adjusted(const std::vector<double>& p_values);

}  // namespace collscope::stats
