// When a case has had enough samples in one launch.
#pragma once

#include <cstdint>
#include <span>

namespace collscope::stats {

struct StoppingRule {
  /// Stop once the median's interval is within this fraction of it on both sides.
  double precision = 0;
  /// Or once this much time has gone into the case.
  std::int64_t time_cap_ns = 0;
  /// If above 0, take exactly this many samples instead.
  std::int64_t iterations = 0;
};

/// What a case has had so far.
struct SamplingState {
  std::int64_t taken = 0;
  /// Not needed for a fixed number of iterations.
  std::span<const double> sorted_samples{};
  int blocks = 0;
  std::int64_t spent_ns = 0;
  /// The latest estimate of what one sample costs, with its synchronisation.
  std::int64_t sample_cost_ns = 1;
};

/// The fewest samples that an adaptive case takes, whatever the time cap.
inline constexpr std::int64_t fewest_samples = 3;

/// How many samples the next block takes; 0 when the case is done.
std::int64_t next_block_samples(const StoppingRule& rule, const SamplingState& state);

}  // namespace collscope::stats
