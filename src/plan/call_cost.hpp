// The time of one call before anything is measured, from its algorithm's rounds and bytes.
#pragma once

#include <collscope/case.hpp>

namespace collscope::plan {

/// What lies on the longest path through a call.
struct CallWork {
  /// Steps that have to follow each other.
  double rounds = 0;
  double bytes = 0;
  /// Of the busiest rank. Several may share a round.
  double messages = 0;
};

/// A reference algorithm declares its own. For a library's, the name tells which kind it is.
CallWork work_of(const Case& which, int nodes);

/// On a modest machine, so that a real call rarely takes twice as long.
double model_call_ns(const Case& which, int nodes);

}  // namespace collscope::plan
