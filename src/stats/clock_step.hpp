// The step of a clock, from the durations that it measured.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace collscope::stats {

/// A clock that ticks every 10 ns gives durations that pile up 10 ns apart. Returns nothing if
/// these durations do not repeat often enough to show such a pattern.
std::optional<double> clock_step_ns(std::vector<std::int64_t> durations_ns);

}  // namespace collscope::stats
