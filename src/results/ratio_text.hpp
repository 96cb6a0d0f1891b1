// Ratios of times in words. A ratio below 1 is turned over, since "0.14x" is easily misread.
#pragma once

#include <optional>
#include <string>

#include "stats/quantiles.hpp"

namespace collscope::results {

/// `1.62x` or `7.1x slower`, followed by the interval if there is one: `7.1x slower (6.9 - 7.3)`.
std::string format_speedup(double speedup, const std::optional<stats::Interval>& interval = {});
/// The same for a time over its baseline's: `1.62x` or `1.05x faster`.
std::string format_slowdown(double slowdown, const std::optional<stats::Interval>& interval = {});

}  // namespace collscope::results
