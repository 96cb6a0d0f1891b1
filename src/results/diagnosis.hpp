// What a breakdown says: which ranks hold the others up, and how far the time is from a bound.
#pragma once

#include <collscope/case.hpp>

#include "model/call_profile.hpp"

namespace collscope::results {

struct SlowRank {
  enum class Cause { arrives_late, works_slowly, is_off_its_processor };

  int rank = 0;
  Cause cause = Cause::arrives_late;
  /// Beyond what is usual among the ranks.
  double delay_ns = 0;
};

/// The worst first. A late rank spends the least time in the call, since the others wait for it,
/// so time spent communicating counts for nothing here. Ranks that share processors are off them
/// as a matter of course.
std::vector<SlowRank> find_slow_ranks(const CallProfile& profile, bool oversubscribed);

/// The least time for the call with one port on each rank and each node: a latency for each
/// doubling of the ranks reached, and the fewest bytes that one must send or receive (Chan et al.,
/// Concurrency and Computation 19(13), 2007). Nothing where the links say nothing of the call.
std::optional<double> lower_bound_ns(const Call& call, int nodes, const Links& links);

}  // namespace collscope::results
