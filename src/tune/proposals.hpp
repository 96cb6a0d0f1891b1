// Merges the winners at the single sizes into a few proposed rules.
#pragma once

#include "tune/search_space.hpp"

namespace collscope::tune {

/// A candidate for the size points `first` to `last`, both included.
struct Proposal {
  std::size_t candidate = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// Returns the library layer's proposals, followed by the preload layer's, which must beat those.
/// `margin` is the fraction by which a candidate must be faster.
std::vector<Proposal> propose(const SearchSpace& space, const Scores& scores, double margin);

/// The candidate that a layer's proposals choose at a size point; 0, the default, if there is none.
std::size_t choice_at(const SearchSpace& space, const std::vector<Proposal>& proposals,
                      rules::Layer layer, std::size_t point);

/// The rule's gain and evidence come from the search's launches. It ends at the last size at which
/// it was measured, unless another rule follows.
rules::Rule rule_of(const SearchSpace& space, const Scores& scores,
                    const std::vector<Proposal>& proposals, const Proposal& proposal);

}  // namespace collscope::tune
