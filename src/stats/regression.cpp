#include "stats/regression.hpp"

#include <algorithm>
#include <cmath>

#include "stats/quantiles.hpp"

namespace collscope::stats {
namespace {

using Kind = RegressionResult::Kind;

constexpr double significance = 0.05;
// An adjusted p-value below this proves nothing, but is too rare among equal runs to pass over.
constexpr double suspicion = 0.2;

// The parts of the significance level that successive looks may spend: 4/5, 1/10, 1/20 and so on.
// They add up to one, so measuring until there is a verdict makes no false one likelier.
double share_of_look(int earlier_looks) {
  return earlier_looks == 0 ? 0.8 : std::ldexp(0.2, -earlier_looks);
}

bool rules_out_large(const Shift& shift, double factor) {
  return shift.p_below(std::max(excluded_ratio, factor)) < significance;
}

// The means must agree with the medians, which alone are too noisy among hundreds of cases.
bool looks_large(const Shift& shift, const LaunchTimes& times, double factor) {
  const double limit = std::max(suspect_ratio, factor);
  return quantile(times.after, 0.5) > limit * quantile(times.before, 0.5) &&
         shift.whole.difference > std::log(limit);
}

// Claims that nothing changed need no adjustment: a run passes only if they hold for every case,
// so more cases do not make that likelier.
Kind kind_without_change(const Shift& shift, const LaunchTimes& times, double p_slower,
                         double factor) {
  if (std::max(shift.p_below(factor), shift.p_above(1 / factor)) < significance) {
    return Kind::equivalent;
  }
  if (p_slower < suspicion || looks_large(shift, times, factor)) return Kind::looks_slower;
  return rules_out_large(shift, factor) ? Kind::inconclusive : Kind::too_noisy;
}

// Doubles the launches until the present difference would decide the case with room to spare. A
// difference near the threshold would take any number, so there is a limit to one step.
int enough_launches(const Shift& shift, const RegressionCase& it, double cases, double factor) {
  constexpr int most_growth = 8;
  constexpr double margin = 1.25;
  const auto before = static_cast<double>(it.times.before.size());
  const auto after = static_cast<double>(it.times.after.size());
  const auto now = static_cast<int>(std::min(before, after));
  const double level = significance * share_of_look(it.earlier_looks + 1) / cases;
  const bool may_pass =
      shift.p_above(factor) > significance && !looks_large(shift, it.times, factor);
  int launches = 2 * now;
  for (; launches < most_growth * now; launches *= 2) {
    const double variance =
        1 / std::max<double>(before, launches) + 1 / std::max<double>(after, launches);
    const Shift then =
        shift.with_errors_scaled(margin * std::sqrt(variance / (1 / before + 1 / after)));
    if (then.p_above(factor) < level || (may_pass && rules_out_large(then, factor))) break;
  }
  return launches;
}

}  // namespace

std::vector<RegressionResult> test_regressions(const std::vector<RegressionCase>& cases,
                                               double factor) {
  std::vector<LaunchTimes> times(cases.size());
  std::ranges::transform(cases, times.begin(), &RegressionCase::times);
  const std::vector<Shift> shifts = estimate_shifts(times);
  std::vector<double> slower;
  std::vector<double> faster;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const double share = share_of_look(cases[i].earlier_looks);
    slower.push_back(shifts[i].p_above(factor) / share);
    faster.push_back(shifts[i].p_below(1 / factor) / share);
  }
  slower = holm_adjusted(slower);
  faster = holm_adjusted(faster);
  std::vector<RegressionResult> results(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    RegressionResult& result = results[i];
    result.p_value = std::min(slower[i], faster[i]);
    result.kind = slower[i] < significance ? Kind::slower
                  : faster[i] < significance
                      ? Kind::faster
                      : kind_without_change(shifts[i], times[i], slower[i], factor);
    if (result.kind != Kind::looks_slower && result.kind != Kind::too_noisy) continue;
    result.enough_launches =
        enough_launches(shifts[i], cases[i], static_cast<double>(cases.size()), factor);
  }
  return results;
}

}  // namespace collscope::stats
