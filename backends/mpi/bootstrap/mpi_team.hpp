// The harness's communication, from point-to-point calls on a communicator of its own.
//
// Two ranks send each other equally many messages, of equal lengths, even where one direction would
// do. Open MPI passes short messages through one ring of half cache lines for each direction. Once
// the two rings are out of step, calls of up to 8 bytes take up to twice as long for the rest of
// the run, so one unanswered message would change what is measured.
#pragma once

#include <collscope/problem.hpp>

#include "measure/team.hpp"
#include "mpi/bootstrap/peer_group.hpp"

namespace collscope::mpi {

class MpiTeam : public measure::Team {
 public:
  /// Of all ranks, or of some of a communicator's.
  MpiTeam() : comm_(std::in_place), group_(*comm_) {}
  explicit MpiTeam(MPI_Comm world)
      : comm_(std::in_place, Split{}, Hints{}, world), group_(*comm_) {}
  MpiTeam(const Communicator& parent, const std::vector<int>& members)
      : comm_(std::in_place, parent, members), group_(*comm_) {}
  /// Makes no communicator, and so has none to give or to detect a placement with.
  explicit MpiTeam(PeerGroup group) : group_(std::move(group)) {}

  int rank() const final { return group_.rank(); }
  int size() const final { return group_.size(); }
  void barrier() override;
  void max(std::span<std::int64_t> values) override;
  std::string broadcast(std::string text, int root) override;
  std::vector<std::string> gather(const std::string& text) override;
  void send(std::span<const std::int64_t> values, int to) final;
  void receive(std::span<std::int64_t> values, int from) final;

  /// Which ranks share memory. Collective.
  Placement detect_placement(MPI_Comm same_ranks = MPI_COMM_WORLD);
  /// The same without any of the library's collectives.
  Placement placement_by_host_name();

  const Communicator& communicator() const { return comm_.value(); }
  void send_text(const std::string& text, int to) override;
  std::string receive_text(int from) override;

 private:
  struct Peers {
    Envelope to;
    Envelope from;
  };
  Peers peers_at(int distance) const;
  void send_echoed(const std::string& text, int to);
  std::string receive_and_echo(int from);

  std::optional<Communicator> comm_;
  PeerGroup group_;
};

}  // namespace collscope::mpi
