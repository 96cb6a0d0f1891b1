// From a winner for each size to a few rules.
#pragma once

#include "tune/course.hpp"

namespace collscope {

/// A contender for a run of heats, both ends included.
struct Proposal {
  std::size_t contender = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// The library layer's, and then the preload layer's, which must gain on those. `margin` is the
/// fraction by which a contender must be faster.
std::vector<Proposal> propose(const Course& course, const Standings& standings, double margin);

/// Who a layer's proposals put at a heat; 0 for nobody.
std::size_t choice_at(const Course& course, const std::vector<Proposal>& proposals, Layer layer,
                      std::size_t heat);

/// With the gain and the evidence of the choosing launches. A rule ends at the last size at which
/// it was measured, unless another follows.
Rule rule_of(const Course& course, const Standings& standings,
             const std::vector<Proposal>& proposals, const Proposal& proposal);

}  // namespace collscope
