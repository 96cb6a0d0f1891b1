// The ranks among which one of our collectives sends its messages.
#pragma once

#include <vector>

#include "executor/peers.hpp"
#include "mpi/bootstrap/handles.hpp"

namespace collscope::mpi {

/// Longer messages travel in several parts, because MPI's counts are ints.
inline constexpr Count longest_message_bytes = Count{1} << 30U;

/// What a point-to-point call is given.
struct Envelope {
  int rank = 0;
  int tag = 0;
};

/// All ranks of a communicator, or some of them, numbered anew. Such a group needs no communicator
/// of its own, which is dear and which libraries cannot always make while other threads do. Groups
/// stay apart because a rank receives under another tag in each.
class PeerGroup final : public executor::Peers {
 public:
  PeerGroup(MPI_Comm comm) : comm_(comm), rank_(rank_in(comm)), size_(ranks_in(comm)) {}
  PeerGroup(const Communicator& comm) : comm_(comm.get()), rank_(comm.rank()), size_(comm.size()) {}
  /// `members` has each one's rank in `comm` and the tag that it receives under.
  PeerGroup(MPI_Comm comm, std::vector<Envelope> members, int rank)
      : comm_(comm),
        members_(std::move(members)),
        rank_(rank),
        size_(static_cast<int>(members_.size())) {}

  MPI_Comm comm() const { return comm_; }
  int rank() const override { return rank_; }
  int size() const { return size_; }

  std::unique_ptr<executor::Transport> transport(std::span<executor::TransportMessage> messages,
                                                 Mode mode) const override;
  Count max_message_bytes() const override { return longest_message_bytes; }
  std::unique_ptr<measure::Team> team_among(const std::vector<int>& members) const override;
  std::function<void()> poller() const override {
    return [comm = comm_] { poll_library(comm); };
  }

  Envelope to(int peer) const { return members_.empty() ? Envelope{peer} : members_[peer]; }
  Envelope from(int peer) const { return {to(peer).rank, to(rank_).tag}; }

  /// Some members, this rank among them. They keep their tags, so the two groups must take turns.
  PeerGroup among(const std::vector<int>& chosen) const {
    std::vector<Envelope> members;
    int own = 0;
    for (const int peer : chosen) {
      if (peer == rank_) own = static_cast<int>(members.size());
      members.push_back(to(peer));
    }
    return {comm_, std::move(members), own};
  }

 private:
  MPI_Comm comm_;
  std::vector<Envelope> members_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace collscope::mpi
