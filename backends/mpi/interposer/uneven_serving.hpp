// Carrying out a call that has a count for each rank.
//
// All ranks know the counts of an allgatherv or a reduce_scatter, so their rules go by size like
// any other. In an alltoallv, gatherv or scatterv they do not. Such a collective has one rule for
// all sizes, and the vote finds out whether the two ends of every block agree on its length.
#pragma once

#include "mpi/interposer/serving.hpp"

namespace collscope::interposer {

class UnevenServing : public RuledCall {
 public:
  UnevenServing(Replacer& replacer, CommState& state, Collective collective)
      : RuledCall(replacer, state, {collective}) {}

  /// False where the call is to pass through.
  bool serve(const UnevenArguments& given);

 private:
  Ends ends_of(const UnevenOperands& operands) const;
};

}  // namespace collscope::interposer
