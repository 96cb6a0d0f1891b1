// Each check makes one call, and says whether this rank's memory is as MPI defines it afterwards.
#pragma once

#include <vector>

#include <mpi.h>

#include "formats/rules/conformance_calls.hpp"

namespace collscope::conformance {

/// A communicator whose members, and whose peers, are consecutive ranks of MPI_COMM_WORLD. The
/// peers are the remote group of an intercommunicator, and otherwise the members.
struct Group {
  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  int first_member = 0;
  int first_peer = 0;
  int peers = 0;
};

struct Check {
  rules::ConformanceCall call;
  Group group;
  /// The elements of one block, or of the whole vector if the collective has no blocks.
  int count = 0;
  int element_bytes = 0;
  std::uint64_t seed = 0;
  /// One for each peer, unless the elements do not divide evenly; then each is a block.
  int blocks = 0;

  /// How many blocks belong to the ranks before this one, and to itself.
  int blocks_before(int rank) const {
    if (call.layout == rules::TypeLayout::uneven && rank > 0 && rank < group.peers) --rank;
    return static_cast<int>(Count{blocks} * rank / group.peers);
  }
  int blocks_of(int rank) const { return blocks_before(rank + 1) - blocks_before(rank); }
};

/// Where ranks differ, the later value counts.
enum class Verdict { ok, overwrote_rest, wrong };

bool check_movement(const Check& check);
Verdict check_reduction(const Check& check);
bool check_barrier(const rules::ConformanceCall& call, const Group& world);

}  // namespace collscope::conformance
