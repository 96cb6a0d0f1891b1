// Quantiles, and intervals for the median that assume nothing about the distribution.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace collscope::stats {

struct Interval {
  double low = 0;
  double high = 0;
};

/// The fewest independent values that give a 95% interval for their median.
inline constexpr int fewest_for_interval = 6;

/// Interpolates between the neighbouring values. `sorted` must not be empty.
double quantile(std::span<const double> sorted, double probability);
double median(std::vector<double> values);

/// The narrowest pair of symmetric order statistics that covers the median with at least 95%
/// probability; nothing for too few values.
std::optional<Interval> median_interval(std::span<const double> sorted);

/// Values above this are outliers: Tukey's outer fence, three interquartile ranges above the
/// third quartile.
double outlier_fence(std::span<const double> sorted);

}  // namespace collscope::stats
