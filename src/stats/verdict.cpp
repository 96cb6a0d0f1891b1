#include "stats/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace collscope::stats {
namespace {

Verdict judge(double speedup, Interval interval) {
  if (interval.low > 1 && speedup > equivalence_margin) return Verdict::faster;
  if (interval.high < 1 && speedup < 1 / equivalence_margin) return Verdict::slower;
  if (interval.low >= 1 / equivalence_margin && interval.high <= equivalence_margin) {
    return Verdict::equivalent;
  }
  return Verdict::inconclusive;
}

int sign_of(Verdict verdict) {
  return verdict == Verdict::faster ? 1 : verdict == Verdict::slower ? -1 : 0;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"faster", "slower", "equivalent", "inconclusive"};
  return names.at(static_cast<std::size_t>(verdict));
}

Comparison compare_pairs(std::vector<double> speedups) {
  std::ranges::sort(speedups);
  Comparison comparison{quantile(speedups, 0.5), median_interval(speedups)};
  if (comparison.interval) {
    comparison.verdict = judge(comparison.speedup, *comparison.interval);
    comparison.direction = sign_of(comparison.verdict);
  } else if (comparison.speedup > unconfirmed_margin && speedups.front() > 1) {
    comparison.direction = 1;
  } else if (comparison.speedup < 1 / unconfirmed_margin && speedups.back() < 1) {
    comparison.direction = -1;
  }
  return comparison;
}

Comparison compare_exactly(double speedup) {
  const Verdict verdict = judge(speedup, {speedup, speedup});
  return {speedup, std::nullopt, verdict, sign_of(verdict)};
}

Comparison limit_to_step(Comparison comparison, double baseline_ns, double candidate_ns,
                         double step_ns) {
  // Rounding to nanoseconds makes one step look a little longer at times.
  constexpr double one_step = 1.25;
  if (step_ns == 0 || std::abs(baseline_ns - candidate_ns) > one_step * step_ns) return comparison;
  const bool is_fine = step_ns <= (equivalence_margin - 1) * std::min(baseline_ns, candidate_ns);
  if (is_fine && comparison.direction == 0) return comparison;
  return {comparison.speedup, comparison.interval, Verdict::inconclusive, 0, true};
}

}  // namespace collscope::stats
