#include "stats/shift.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace collscope::stats {
namespace {

struct Centre {
  double mean;
  double squared_error;
  double launches;
};

Centre trimmed_centre(std::span<const double> sorted, bool trims) {
  const std::size_t n = sorted.size();
  const std::size_t cut = trims ? n / 5 : 0;
  const auto kept = static_cast<double>(n - 2 * cut);
  std::vector<double> winsorised(n);
  std::ranges::transform(sorted, winsorised.begin(), [&](double time) {
    return std::log(std::max(std::clamp(time, sorted[cut], sorted[n - 1 - cut]), 1.0));
  });
  const double sum = std::accumulate(winsorised.begin(), winsorised.end(), 0.0);
  double squares = 0;
  for (const double value : winsorised)
    squares += std::pow(value - sum / static_cast<double>(n), 2);
  const double ends = static_cast<double>(cut) * (winsorised.front() + winsorised.back());
  return {(sum - ends) / kept,
          std::max(squares / (kept - 1), least_deviation * least_deviation) / kept, kept};
}

std::vector<Shift::Test> test_cases(const std::vector<LaunchTimes>& cases, bool trims) {
  std::vector<Shift::Test> tests;
  std::vector<SampleDeviation> deviations;
  for (const LaunchTimes& times : cases) {
    const Centre before = trimmed_centre(times.before, trims);
    const Centre after = trimmed_centre(times.after, trims);
    const double variance = before.squared_error + after.squared_error;
    const double welch_degrees = variance * variance /
                                 (std::pow(before.squared_error, 2) / (before.launches - 1) +
                                  std::pow(after.squared_error, 2) / (after.launches - 1));
    const double error_scale = std::sqrt(1 / before.launches + 1 / after.launches);
    tests.push_back({after.mean - before.mean, error_scale});
    deviations.push_back({std::sqrt(variance) / error_scale, welch_degrees});
  }
  std::vector<Noise> noises = share_noise(deviations);
  for (std::size_t i = 0; i < tests.size(); ++i) tests[i].noise = std::move(noises[i]);
  return tests;
}

// `sign` is 1 for the claim that the ratio is above the given one, and -1 for below.
double p_beyond(const Shift& shift, double ratio, double sign) {
  double p = 1;
  for (const Shift::Test* test : {&shift.whole, &shift.trimmed}) {
    const double excess = sign * (test->difference - std::log(ratio));
    if (excess <= 0 || test->share == 0) continue;
    p = std::min(p, test->noise.tail(excess / test->error_scale) / test->share);
  }
  return p;
}

}  // namespace

double Shift::p_above(double ratio) const {
  return p_beyond(*this, ratio, 1);
}

double Shift::p_below(double ratio) const {
  return p_beyond(*this, ratio, -1);
}

Shift Shift::with_errors_scaled(double scale) const {
  Shift scaled = *this;
  scaled.whole.error_scale *= scale;
  scaled.trimmed.error_scale *= scale;
  return scaled;
}

std::vector<Shift> estimate_shifts(const std::vector<LaunchTimes>& cases) {
  std::vector<Shift::Test> whole = test_cases(cases, false);
  std::vector<Shift::Test> trimmed = test_cases(cases, true);
  std::vector<Shift> shifts;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    // The trimmed test is only for the odd stray launch, and trims nothing from fewer than five.
    trimmed[i].share = std::max(cases[i].before.size(), cases[i].after.size()) < 5 ? 0 : 0.2;
    whole[i].share = 1 - trimmed[i].share;
    shifts.push_back({std::move(whole[i]), std::move(trimmed[i])});
  }
  return shifts;
}

std::vector<double> holm_adjusted(const std::vector<double>& p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return p_values[i]; });
  std::vector<double> adjusted(p_values.size());
  auto left = static_cast<double>(p_values.size());
  double highest = 0;
  for (const std::size_t i : order) {
    highest = std::max(highest, std::min(1.0, left-- * p_values[i]));
    adjusted[i] = highest;
  }
  return adjusted;
}

}  // namespace collscope::stats
