#include "mpi/executors/call_vote.hpp"

#include "shm/own_blocks.hpp"
#include "support/random.hpp"

namespace collscope::mpi {

std::uint64_t fingerprint_of(const Call& call) {
  const auto kind = static_cast<std::uint64_t>(call.root) << 32U |
                    static_cast<unsigned>(call.collective) << 24U |
                    static_cast<unsigned>(call.datatype) << 16U |
                    static_cast<unsigned>(call.op) << 8U | (call.in_place ? 1U : 0U);
  return support::mix(kind, call.count);
}

Ballot ballot_of(Call call, const Problem& problem, int rank) {
  // In a scan and in a rooted call, each rank decides for itself whether it works in place.
  call.in_place = call.in_place && !is_scan(call.collective) && !has_root(call.collective);
  if (has_private_counts(call.collective)) {
    call.count = 0;
    return {fingerprint_of(call), shm::OwnBlocks::of(problem, rank).balance};
  }
  Ballot ballot{fingerprint_of(call)};
  for (const Count count : problem.block_counts)
    ballot.fingerprint = support::mix(ballot.fingerprint, count);
  return ballot;
}

bool CallVote::run(Prepared& prepared, const Buffers& buffers, const Ballot& ballot, bool uses_node,
                   MPI_Comm comm) {
  if (node_ == nullptr) {
    // Each rank takes away what the next one adds if it has the same fingerprint.
    const std::uint64_t share = support::mix(ballot.fingerprint, rank_) -
                                support::mix(ballot.fingerprint, next_rank_) +
                                ballot.balance.value_or(0);
    if (!agree_by_messages(share, comm)) return false;
    prepared.run(buffers);
    return true;
  }
  try {
    node_->propose(ballot.fingerprint);
    if (!uses_node && ballot.balance) shm::require_balance(*node_, *ballot.balance);
    if (!uses_node) node_->settle_vote();
    prepared.run(buffers);
    node_->settle_vote();
    return true;
  } catch (const shm::CallsDiffer&) {
    return false;
  }
}

void CallVote::veto(MPI_Comm comm) {
  if (node_ != nullptr) return node_->abstain();
  agree_by_messages(1, comm);
}

// The ranks agree if their shares add up to zero.
bool CallVote::agree_by_messages(std::uint64_t share, MPI_Comm comm) {
  if (has_disagreed_) return false;
  std::uint64_t sum = 0;
  check_mpi(allreduce_(&share, &sum, 1, MPI_UINT64_T, MPI_SUM, comm));
  has_disagreed_ = sum != 0;
  return !has_disagreed_;
}

}  // namespace collscope::mpi
