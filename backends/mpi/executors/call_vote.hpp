// Makes sure that all ranks make the same call before one of our algorithms takes the library's
// place. In an erroneous program they may not, and then the library must see the call.
#pragma once

#include "mpi/bootstrap/handles.hpp"
#include "shm/group_vote.hpp"

namespace collscope::mpi {

/// A hash of a call's arguments.
std::uint64_t fingerprint_of(const Call& call);

struct Ballot {
  /// Of all that the ranks must agree on.
  std::uint64_t fingerprint = 0;
  /// Only where counts are private; see shm::OwnBlocks.
  std::optional<std::uint64_t> balance{};

  /// An allreduce that is short enough to travel with a vote across nodes, in place of its call.
  struct Passenger {
    cpu::ReduceKernel kernel;
    Count count;
    Count bytes;
    bool in_place;
  };
  std::optional<Passenger> passenger{};
};
/// It reads no count of the problem that MPI does not give this rank.
Ballot ballot_of(Call call, const Problem& problem, int rank, std::string_view algorithm);

class CallVote {
 public:
  using Allreduce = decltype(&MPI_Allreduce);

  /// `node` holds the ranks of this rank's node. If it is null, a vote is an allreduce of the
  /// library's, on the communicator that the call is made on.
  CallVote(shm::Node* node, const executor::Peers& group, const Placement& placement,
           Allreduce allreduce);

  /// Runs the call if all ranks' ballots agree, and otherwise returns false on all.
  /// `uses_node` says that the call goes through the node's epochs, which then carry the vote.
  bool run(Prepared& prepared, const Buffers& buffers, const Ballot& ballot, bool uses_node,
           MPI_Comm comm);
  /// Takes part in a vote that the others may hold, and makes it fail.
  void veto(MPI_Comm comm);
  /// Skips a call that, in a correct program, no rank votes on. It costs no communication. Within a
  /// node, it makes a vote fail that others hold all the same.
  void abstain() {
    if (node_ != nullptr) node_->abstain();
  }
  /// After an error, the ranks may no longer count their calls alike.
  void retire() {
    if (node_ != nullptr) node_->retire();
  }
  bool has_retired() const { return node_ != nullptr ? node_->has_retired() : has_disagreed_; }

 private:
  bool agree_by_messages(shm::GroupVote::Letter& letter, const Ballot::Passenger* passenger,
                         MPI_Comm comm);
  bool run_across_nodes(Prepared& prepared, const Buffers& buffers, const Ballot& ballot,
                        MPI_Comm comm);

  // At most one of these two is set.
  shm::Node* node_;
  std::unique_ptr<shm::GroupVote> across_nodes_;
  Allreduce allreduce_;
  int rank_;
  int next_rank_;
  // A vote by messages has failed, which all ranks know. The error that follows may leave them out
  // of step, so there are no more votes.
  bool has_disagreed_ = false;
};

}  // namespace collscope::mpi
