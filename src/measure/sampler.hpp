// The timing loop.
#pragma once

#include <collscope/implementation.hpp>

#include "measure/call_check.hpp"
#include "measure/start_sync.hpp"
#include "model/outcome.hpp"

namespace collscope::measure {

struct Samples {
  /// For each sample, the slowest rank's time; under `window`, the last exit minus the first entry.
  /// Under `nccl-tests`, it is the mean of the ranks' times.
  std::vector<std::int64_t> times_ns;
  /// The whole loop with its barriers and checks, on the slowest rank.
  std::int64_t elapsed_ns = 0;
  /// The error of the lowest rank whose call failed, or else the lowest rank's wrong result.
  std::optional<std::string> error{};
  /// With an error, it is `wrong` for a wrong result, `timeout` if all the ranks that failed gave
  /// up waiting, and otherwise `error`.
  Status status = Status::ok;
  /// Under `window`: the samples whose start some rank missed, and the clock's error at the end.
  std::vector<std::int64_t> late{};
  std::int64_t clock_error_ns = 0;
  /// The sum of this rank's own times. It alone differs between the ranks.
  std::int64_t own_ns = 0;
};

/// Each sample is a start, then `calls_per_sample` calls between two readings of a clock.
/// `check`, if given, follows the second reading. Collective, and the result is the same on every
/// rank.
Samples take_samples(StartSync& start, Prepared& prepared, const Buffers& buffers,
                     std::int64_t samples, int calls_per_sample, CallCheck* check = nullptr);
/// Starts each sample with a barrier, and checks nothing.
Samples take_samples(Team& team, Prepared& prepared, const Buffers& buffers, std::int64_t samples,
                     int calls_per_sample);

}  // namespace collscope::measure
