// What one rank knows of a call whose counts are private: alltoallv, gatherv or scatterv.
#pragma once

#include <collscope/problem.hpp>

#include "shm/node.hpp"

namespace collscope::shm {

struct OwnBlocks {
  struct Block {
    Count start = 0;
    Count bytes = 0;

    /// How much of it lies in the `most` bytes from `at` on.
    Count part(Count at, Count most) const { return std::clamp<Count>(bytes - at, 0, most); }
  };

  /// It reads no count that MPI does not give this rank.
  static OwnBlocks of(const Problem& problem, int rank);

  /// By peer, within this rank's input and within its output.
  std::vector<Block> sent{};
  std::vector<Block> received{};
  /// The longest that goes to another rank, or comes from one.
  Count longest = 0;
  /// A hash of each block that is sent, minus one of each that is received. The balances of all
  /// ranks add up to zero if, and almost only if, the two ends of every block agree on its length.
  std::uint64_t balance = 0;
};

/// Takes one epoch, and throws CallsDiffer on all ranks unless their balances add up to zero.
void require_balance(Node& node, std::uint64_t balance);

}  // namespace collscope::shm
