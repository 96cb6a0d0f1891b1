// What to measure next. Both functions depend on the measurements alone, so a search that is
// resumed goes on where it was.
#pragma once

#include "tune/search_space.hpp"

namespace collscope {

/// The share of the experiment's time for each case that a choosing and a confirming launch take.
inline constexpr int search_brevity = 8;
inline constexpr int confirmation_brevity = 4;

/// For the next launch; none once the race at these sizes is decided.
std::vector<MeasureRequest> search_errands(const SearchSpace& course, double margin);

/// Sizes between neighbours that have different winners.
std::vector<Count> sizes_to_add(const SearchSpace& course, double margin);

}  // namespace collscope
