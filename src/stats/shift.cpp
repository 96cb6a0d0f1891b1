#include "stats/shift.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace collscope {
namespace {

// Medians of a coarse clock can be all equal, which does not make them exact.
constexpr double least_deviation = 0.005;

// The regularised incomplete beta function, by its hypergeometric series (DLMF 8.17.8), on the side
// of the mode where that converges.
double incomplete_beta(double x, double a, double b) {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - incomplete_beta(1 - x, b, a);
  double sum = 1;
  double term = 1;
  for (int k = 0; term > 1e-15 * sum; ++k) {
    term *= x * (a + b + k) / (a + 1 + k);
    sum += term;
  }
  const double log_beta = std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  return std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta) * sum / a;
}

struct Centre {
  double mean;
  double squared_error;
  double degrees;
};

Centre trimmed_centre(std::span<const double> sorted, bool trims) {
  const std::size_t n = sorted.size();
  const std::size_t cut = trims ? n / 5 : 0;
  const auto kept = static_cast<double>(n - 2 * cut);
  std::vector<double> winsorised;
  for (const double time : sorted) {
    winsorised.push_back(
        std::log(std::max(std::clamp(time, sorted[cut], sorted[n - 1 - cut]), 1.0)));
  }
  const double sum = std::accumulate(winsorised.begin(), winsorised.end(), 0.0);
  double squares = 0;
  for (const double value : winsorised)
    squares += std::pow(value - sum / static_cast<double>(n), 2);
  const double ends = static_cast<double>(cut) * (winsorised.front() + winsorised.back());
  return {(sum - ends) / kept,
          std::max(squares / (kept - 1), least_deviation * least_deviation) / kept, kept - 1};
}

ShiftTest test_centres(const Centre& before, const Centre& after, double margin) {
  const double variance = before.squared_error + after.squared_error;
  const double degrees = variance * variance /
                         (std::pow(before.squared_error, 2) / before.degrees +
                          std::pow(after.squared_error, 2) / after.degrees);
  const auto tail = [&](double excess) {
    return student_tail(excess / std::sqrt(variance), degrees);
  };
  const double shift = after.mean - before.mean;
  return {tail(shift - margin), tail(-shift - margin), tail(margin - std::abs(shift))};
}

}  // namespace

double student_tail(double t, double degrees) {
  const double half = incomplete_beta(degrees / (degrees + t * t), degrees / 2, 0.5) / 2;
  return t > 0 ? half : 1 - half;
}

ShiftTest test_shift(std::span<const double> old_times, std::span<const double> new_times,
                     double factor) {
  const auto test = [&](bool trims) {
    return test_centres(trimmed_centre(old_times, trims), trimmed_centre(new_times, trims),
                        std::log(factor));
  };
  const ShiftTest whole = test(false);
  if (std::max(old_times.size(), new_times.size()) < 5) return whole;
  const ShiftTest trimmed = test(true);
  const auto either = [](double p, double q) { return std::min(1.0, 2 * std::min(p, q)); };
  return {either(whole.slower, trimmed.slower), either(whole.faster, trimmed.faster),
          either(whole.within, trimmed.within)};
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

}  // namespace collscope
