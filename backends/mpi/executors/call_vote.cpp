#include "mpi/executors/call_vote.hpp"

#include <algorithm>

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

Ballot ballot_of(Call call, const Problem& problem, int rank, std::string_view algorithm) {
  // In a scan and in a rooted call, each rank decides for itself whether it works in place.
  call.in_place = call.in_place && !is_scan(call.collective) && !has_root(call.collective);
  if (has_private_counts(call.collective)) {
    call.count = 0;
    return {fingerprint_of(call), shm::OwnBlocks::of(problem, rank).balance};
  }
  Ballot ballot{fingerprint_of(call)};
  for (const Count count : problem.block_counts)
    ballot.fingerprint = support::mix(ballot.fingerprint, count);
  if (algorithm == "shm/auto" && call.collective == Collective::allreduce &&
      call.bytes() <= shm::GroupVote::most_data_bytes)
    ballot.passenger = {cpu::reduce_kernel(call.datatype, call.op), call.count, call.bytes(),
                        call.in_place};
  return ballot;
}

CallVote::CallVote(shm::Node* node, const executor::Peers& group, const Placement& placement,
                   Allreduce allreduce)
    : node_(placement.nodes() == 1 ? node : nullptr),
      across_nodes_(node == node_ ? nullptr
                                  : std::make_unique<shm::GroupVote>(*node, group, placement)),
      allreduce_(allreduce),
      rank_(group.rank()),
      next_rank_((rank_ + 1) % placement.ranks()) {}

bool CallVote::run_across_nodes(Prepared& prepared, const Buffers& buffers, const Ballot& ballot,
                                MPI_Comm comm) {
  // Each rank takes away what the next one adds if it has the same fingerprint.
  shm::GroupVote::Letter letter{.share = support::mix(ballot.fingerprint, rank_) -
                                         support::mix(ballot.fingerprint, next_rank_) +
                                         ballot.balance.value_or(0)};
  const Ballot::Passenger* passenger =
      across_nodes_ && ballot.passenger ? &*ballot.passenger : nullptr;
  if (passenger != nullptr)
    std::copy_n(passenger->in_place ? buffers.output : buffers.input, passenger->bytes,
                letter.data.data());
  if (!agree_by_messages(letter, passenger, comm)) return false;
  if (passenger != nullptr) {
    std::copy_n(letter.data.data(), passenger->bytes, buffers.output);
  } else {
    prepared.run(buffers);
  }
  return true;
}

bool CallVote::run(Prepared& prepared, const Buffers& buffers, const Ballot& ballot, bool uses_node,
                   MPI_Comm comm) {
  if (node_ == nullptr) return run_across_nodes(prepared, buffers, ballot, comm);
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
  shm::GroupVote::Letter letter{.share = 1};
  agree_by_messages(letter, nullptr, comm);
}

// The ranks agree if their shares add up to zero.
bool CallVote::agree_by_messages(shm::GroupVote::Letter& letter, const Ballot::Passenger* passenger,
                                 MPI_Comm comm) {
  if (has_disagreed_) return false;
  if (across_nodes_) {
    across_nodes_->add_up(letter, passenger != nullptr ? passenger->kernel : nullptr,
                          passenger != nullptr ? passenger->count : 0);
  } else {
    const std::uint64_t own = letter.share;
    check_mpi(allreduce_(&own, &letter.share, 1, MPI_UINT64_T, MPI_SUM, comm));
  }
  has_disagreed_ = letter.share != 0;
  return !has_disagreed_;
}

}  // namespace collscope::mpi
