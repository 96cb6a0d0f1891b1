// What to measure next. Both functions depend on the measurements alone, so a search that is
// resumed goes on where it was.
#pragma once

#include "tune/search_space.hpp"

namespace collscope::tune {

/// A searching and a confirming launch divide the experiment's time per case by these.
inline constexpr int search_time_divisor = 8;
inline constexpr int confirmation_time_divisor = 4;

/// Returns what the next launch should measure; nothing once the winners at these sizes are
/// decided.
std::vector<MeasureRequest> search_requests(const SearchSpace& space, double margin);

/// Returns new sizes that bisect the gaps between neighbours with different winners.
std::vector<Count> sizes_to_add(const SearchSpace& space, double margin);

}  // namespace collscope::tune
