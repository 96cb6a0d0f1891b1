// Where a series of noisy times changed its level. docs/history.md gives the method.
#pragma once

#include <vector>

namespace collscope::stats {

/// With fewer, a step cannot be told from the noise.
inline constexpr int fewest_for_trend = 4;

struct ChangePoint {
  /// The first position at the new level.
  int begin = 0;
  /// The medians of the two levels.
  double before = 0;
  double after = 0;
};

struct Trend {
  /// One at the last position rests on that time alone.
  std::vector<ChangePoint> changes{};
  /// For each position but the first, the median of the times before it, back to the last change.
  std::vector<double> baselines{};
  /// The deviation of one time's logarithm.
  double noise = 0;
  /// The least ratio that the last time would have to have to its baseline, to count as a change.
  double detectable_ratio = 1;
};

struct TrendMethod {
  /// One plus the threshold.
  double factor = 1.05;
  /// The most times in a baseline.
  int window = 10;
  /// How many series share the chance of a false alarm.
  int series = 1;
};

/// The times are positive and in their order, and there are at least `fewest_for_trend`.
Trend find_trend(const std::vector<double>& times, const TrendMethod& method);

}  // namespace collscope::stats
