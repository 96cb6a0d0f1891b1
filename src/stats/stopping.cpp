#include "stats/stopping.hpp"

#include <algorithm>

#include "stats/quantiles.hpp"

namespace collscope::stats {
namespace {

// Candidates must meet several times, or a passing disturbance would hit only one of them.
constexpr int fewest_blocks = 4;
// A block lasts this share of the time cap, within the limits below.
constexpr std::int64_t blocks_per_cap = 12;
constexpr std::int64_t largest_first_block = 250;
// Keeps the memory of a block small, and its end near enough for the watchdog to see progress.
constexpr std::int64_t largest_block = 1 << 20;
constexpr std::int64_t longest_block_ns = 1'000'000'000;

bool is_precise(std::span<const double> sorted, double precision) {
  const std::optional<Interval> interval = median_interval(sorted);
  const double middle = quantile(sorted, 0.5);
  return interval && interval->low >= middle * (1 - precision) &&
         interval->high <= middle * (1 + precision);
}

}  // namespace

std::int64_t next_block_samples(const StoppingRule& rule, const SamplingState& state) {
  const std::int64_t taken = state.taken;
  const std::int64_t cost_ns = std::max<std::int64_t>(state.sample_cost_ns, 1);
  const std::int64_t most = std::clamp<std::int64_t>(longest_block_ns / cost_ns, 1, largest_block);
  if (rule.iterations > 0) {
    const std::int64_t share = (rule.iterations + fewest_blocks - 1) / fewest_blocks;
    return std::min({share, rule.iterations - taken, most});
  }
  if (taken >= fewest_samples && state.spent_ns >= rule.time_cap_ns) return 0;
  // Each block costs new data and a thorough check, so a case that is over its time takes the
  // samples that it still owes in one.
  if (state.spent_ns >= rule.time_cap_ns) return std::min(fewest_samples - taken, most);
  if (state.blocks >= fewest_blocks && is_precise(state.sorted_samples, rule.precision)) return 0;
  const std::int64_t affordable = rule.time_cap_ns / blocks_per_cap / cost_ns;
  const std::int64_t wanted = std::max(largest_first_block, taken / 2);
  return std::min(std::clamp<std::int64_t>(affordable, 1, wanted), most);
}

}  // namespace collscope::stats
