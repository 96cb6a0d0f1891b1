#include "stats/quantiles.hpp"

#include <algorithm>
#include <cmath>

namespace collscope::stats {

double quantile(std::span<const double> sorted, double probability) {
  const double position = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return quantile(values, 0.5);
}

std::optional<Interval> median_interval(std::span<const double> sorted) {
  // The number of values below the median is Binomial(n, 1/2). The k-th smallest value lies above
  // the median when fewer than k do, which may have probability 2.5% at most.
  const auto n = static_cast<double>(sorted.size());
  double log_term = -n * std::log(2.0);
  double tail = std::exp(log_term);
  std::size_t k = 0;
  while (tail <= 0.025) {
    ++k;
    log_term += std::log((n - static_cast<double>(k) + 1) / static_cast<double>(k));
    tail += std::exp(log_term);
  }
  if (k == 0) return std::nullopt;
  return Interval{sorted[k - 1], sorted[sorted.size() - k]};
}

double outlier_fence(std::span<const double> sorted) {
  const double upper = quantile(sorted, 0.75);
  return upper + 3 * (upper - quantile(sorted, 0.25));
}

}  // namespace collscope::stats
