// From a winner for each size to a few rules.
#pragma once

#include "tune/search_space.hpp"

namespace collscope {

/// A contender for a run of heats, both ends included.
struct Proposal {
  std::size_t contender = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// The library layer's, and then the preload layer's, which must gain on those. `margin` is the
/// fraction by which a contender must be faster.
std::vector<Proposal> propose(const SearchSpace& course, const Scores& standings, double margin);

/// Who a layer's proposals put at a heat; 0 for nobody.
std::size_t choice_at(const SearchSpace& course, const std::vector<Proposal>& proposals,
                      Layer layer, std::size_t heat);

/// With the gain and the evidence of the choosing launches. A rule ends at the last size at which
/// it was measured, unless another follows.
Rule rule_of(const SearchSpace& course, const Scores& standings,
             const std::vector<Proposal>& proposals, const Proposal& proposal);

}  // namespace collscope
