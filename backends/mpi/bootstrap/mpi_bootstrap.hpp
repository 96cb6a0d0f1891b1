// A team of MPI ranks, real or simulated.
#pragma once

#include "backend/bootstrap.hpp"
#include "mpi/bootstrap/channel.hpp"
#include "mpi/bootstrap/library.hpp"
#include "mpi/bootstrap/mpi_team.hpp"

namespace collscope::mpi {

class MpiBootstrap : public backend::Bootstrap {
 public:
  /// Of all ranks. MPI must be running for as long as `library` lives.
  MpiBootstrap(std::shared_ptr<MpiLibrary> library, std::unique_ptr<MpiTeam> team);
  /// Of some of another's ranks.
  MpiBootstrap(const MpiBootstrap& all, const std::vector<int>& members);

  MpiTeam& team() final { return *team_; }
  const Placement& placement() const final { return placement_; }
  const Catalogue& catalogue() const final { return library_->catalogue; }
  executor::Peers& peers(Split split) final;
  std::unique_ptr<backend::Bootstrap> among(const std::vector<int>& members) override;
  void abort(int exit_code) override { abort_ranks(exit_code); }
  std::unique_ptr<Implementation> as_preloaded(std::unique_ptr<Implementation> algorithm,
                                               const Case& which) override;

  const MpiLibrary& library() const { return *library_; }

  /// The one that all cases with these writes and this split share.
  std::shared_ptr<Channel> channel(const CvarWrites& writes, Split split);
  std::shared_ptr<Channel> private_channel(const CvarWrites& writes, Split split) const;

 private:
  std::shared_ptr<MpiLibrary> library_;
  std::unique_ptr<MpiTeam> team_;
  Placement placement_;
  MPI_Comm world_ = MPI_COMM_WORLD;
  std::map<std::pair<CvarWrites, Split>, std::shared_ptr<Channel>> channels_;
  std::map<Split, PeerGroup> peers_;
};

}  // namespace collscope::mpi
