// The product of an experiment's axes.
#pragma once

#include <collscope/case.hpp>

#include "config/experiment.hpp"
#include "site/site.hpp"

namespace collscope::plan {

/// Those that the experiment asks for, or else one of `default_ranks`.
std::vector<site::JobShape> job_shapes_of(const config::Experiment& experiment, int default_ranks);

struct Expansion {
  /// The cases of one call are adjacent. Axes that a collective lacks, and sizes that round to the
  /// same count, do not repeat cases.
  std::vector<Case> cases;
  /// The reasons of those that name an algorithm which their library lacks, by position.
  std::map<int, std::string> skipped;
  /// About parts of the experiment that have no case.
  std::vector<std::string> warnings;
};

/// Throws InputError.
Expansion expand_cases(const config::Experiment& experiment,
                       const std::vector<site::JobShape>& shapes, const site::Site& site);

/// The elements of the whole vector for a size: rounded down to whole elements and, where blocks
/// must be equal, to whole blocks; but never down to nothing.
Count count_for(const Call& call, Count size_bytes, bool size_is_block);

}  // namespace collscope::plan
