#include "stats/clock_step.hpp"

#include <algorithm>
#include <cmath>

#include "stats/quantiles.hpp"

namespace collscope::stats {
namespace {

// Both readings are rounded to nanoseconds, so one number of ticks gives up to three durations.
constexpr std::int64_t rounding_ns = 2;
constexpr std::size_t fewest_repeats = 4;

// The middle of each pile of durations, or nothing if a pile is wider than rounding explains.
std::optional<std::vector<double>> piles_of(const std::vector<std::int64_t>& sorted) {
  std::vector<double> piles;
  for (std::size_t first = 0, last = 0; first < sorted.size(); first = ++last) {
    while (last + 1 < sorted.size() && sorted[last + 1] - sorted[last] <= 1) ++last;
    if (sorted[last] - sorted[first] > rounding_ns) return std::nullopt;
    piles.push_back(static_cast<double>(sorted[(first + last) / 2]));
  }
  return piles;
}

// The step's own error adds up over a long gap, which therefore cannot contradict it.
bool is_whole_steps(double gap_ns, double step_ns) {
  constexpr double most_steps = 8;
  const double steps = std::round(gap_ns / step_ns);
  return steps > most_steps || std::abs(gap_ns - steps * step_ns) <= rounding_ns + steps / 2;
}

}  // namespace

std::optional<double> clock_step_ns(std::vector<std::int64_t> durations_ns) {
  std::erase_if(durations_ns, [](std::int64_t duration) { return duration < 0; });
  std::ranges::sort(durations_ns);
  const std::optional<std::vector<double>> found = piles_of(durations_ns);
  if (!found) return 1;
  const std::vector<double>& piles = *found;
  if (piles.size() < 2 || durations_ns.size() < fewest_repeats * piles.size()) return std::nullopt;
  std::vector<double> gaps;
  for (std::size_t i = 1; i < piles.size(); ++i) gaps.push_back(piles[i] - piles[i - 1]);
  std::vector<double> single_gaps = gaps;
  const double least = std::ranges::min(gaps);
  std::erase_if(single_gaps, [&](double gap) { return gap > 1.5 * least; });
  const double step_ns = median(single_gaps);
  gaps.push_back(piles.front());
  const auto fits = [&](double gap) { return is_whole_steps(gap, step_ns); };
  return std::ranges::all_of(gaps, fits) ? std::optional(step_ns) : std::nullopt;
}

}  // namespace collscope::stats
