#include "stats/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "stats/quantiles.hpp"
#include "stats/student.hpp"

namespace collscope::stats {
namespace {

struct SeriesNoise {
  double deviation;
  double degrees;
};

// A step or a stray time spoils only one or two of the differences between neighbours, and those
// are left out. Neighbouring differences share a time, which costs a third of their degrees.
SeriesNoise noise_between_neighbours(const std::vector<double>& values, double least) {
  std::vector<double> differences;
  for (std::size_t i = 1; i < values.size(); ++i)
    differences.push_back(std::abs(values[i] - values[i - 1]) / std::numbers::sqrt2);
  const double limit = 4 * std::max(median(differences) / 0.6745, least);
  std::erase_if(differences, [&](double it) { return it > limit; });
  double squares = 0;
  for (const double it : differences) squares += it * it;
  const auto count = static_cast<double>(differences.size());
  return {std::max(std::sqrt(squares / count), least), std::max(count * 2 / 3, 2.0)};
}

// The median of a few neighbours follows a step, but not one or two stray times. A short series
// cannot spare two.
std::vector<double> without_strays(const std::vector<double>& values, double reach) {
  const std::ptrdiff_t width = values.size() < 12 ? 3 : 5;
  std::vector<double> tamed;
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    const auto first =
        values.begin() + std::clamp<std::ptrdiff_t>(i - width / 2, 0, std::ssize(values) - width);
    const double centre = median({first, first + width});
    tamed.push_back(std::abs(values[i] - centre) > reach ? centre : values[i]);
  }
  return tamed;
}

// Optimal partitioning (Jackson and others, IEEE Signal Processing Letters 12(2), 2005): the least
// sum of squares about the segments' means, with a penalty for each. A segment has at least two
// values. Returns where each begins.
std::vector<int> partition(const std::vector<double>& values, double penalty) {
  const int count = static_cast<int>(values.size());
  std::vector<double> sums(count + 1);
  for (int i = 0; i < count; ++i) sums[i + 1] = sums[i] + values[i] - values[0];
  std::vector<double> costs(count + 1, std::numeric_limits<double>::infinity());
  std::vector<int> last_begin(count + 1);
  costs[0] = 0;
  for (int end = 2; end <= count; ++end) {
    for (int begin = 0; begin + 2 <= end; ++begin) {
      // The values' own squares are the same under every partition, and are left out.
      const double sum = sums[end] - sums[begin];
      const double cost = costs[begin] + penalty - sum * sum / (end - begin);
      if (cost < costs[end]) last_begin[end] = begin;
      costs[end] = std::min(costs[end], cost);
    }
  }
  std::vector<int> begins;
  for (int end = count; end > 0; end = last_begin[end])
    begins.insert(begins.begin(), last_begin[end]);
  return begins;
}

// A level is held against the last one that was reported, so that small steps add up.
std::vector<ChangePoint> changes_beyond(double factor, const std::vector<double>& logarithms,
                                        std::vector<int> begins) {
  begins.push_back(static_cast<int>(logarithms.size()));
  const auto level_of = [&](std::size_t i) {
    return std::exp(median({logarithms.begin() + begins[i], logarithms.begin() + begins[i + 1]}));
  };
  std::vector<ChangePoint> changes;
  double reported = level_of(0);
  for (std::size_t i = 1; i + 1 < begins.size(); ++i) {
    const double level = level_of(i);
    if (std::max(level / reported, reported / level) <= factor) continue;
    changes.push_back({begins[i], reported, level});
    reported = level;
  }
  return changes;
}

}  // namespace

Trend find_trend(const std::vector<double>& times, const TrendMethod& method) {
  const int count = static_cast<int>(times.size());
  std::vector<double> logarithms(count);
  std::ranges::transform(times, logarithms.begin(), [](double it) { return std::log(it); });
  const SeriesNoise noise = noise_between_neighbours(logarithms, 1e-3);
  // Of the 5% for false alarms, most goes to the steps, which may lie anywhere.
  const double for_step = student_quantile(0.02 / count / method.series, noise.degrees);
  const double for_last = student_quantile(0.005 / method.series, noise.degrees);
  const std::vector<double> tamed = without_strays(logarithms, 3 * noise.deviation);
  Trend trend{changes_beyond(method.factor, tamed,
                             partition(tamed, std::pow(for_step * noise.deviation, 2))),
              {times[0]},
              noise.deviation};
  int first = 0;
  for (int i = 1; i < count; ++i) {
    if (std::ranges::count(trend.changes, i - 1, &ChangePoint::begin) > 0) first = i - 1;
    first = std::max(first, i - method.window);
    trend.baselines.push_back(median({times.begin() + first, times.begin() + i}));
  }
  // A median's variance is pi / 2 times a mean's.
  const double error = noise.deviation * std::sqrt(1 + std::numbers::pi / 2 / (count - 1 - first));
  trend.detectable_ratio = std::max(method.factor, std::exp(for_last * error));
  const double baseline = trend.baselines.back();
  const double distance = std::abs(std::log(times.back() / baseline));
  if (distance <= std::log(trend.detectable_ratio)) return trend;
  // The time before it may have been taken for a stray.
  const bool has_two =
      count - 2 > first && std::abs(std::log(times.back() / times[count - 2])) < distance / 2;
  trend.changes.push_back({count - (has_two ? 2 : 1), baseline, times.back()});
  return trend;
}

}  // namespace collscope::stats
