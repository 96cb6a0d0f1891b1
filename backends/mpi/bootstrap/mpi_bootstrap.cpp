#include "mpi/bootstrap/mpi_bootstrap.hpp"

#include "host/environment.hpp"
#include "model/algorithm_id.hpp"

namespace collscope::mpi {

// A file that is on trial may make the library's collectives fail on purpose.
MpiBootstrap::MpiBootstrap(std::shared_ptr<MpiLibrary> library, std::unique_ptr<MpiTeam> team)
    : library_(std::move(library)),
      team_(std::move(team)),
      placement_(host::environment_variable(proving_variable) ? team_->placement_by_host_name()
                                                              : team_->detect_placement()) {}

MpiBootstrap::MpiBootstrap(const MpiBootstrap& all, const std::vector<int>& members)
    : library_(all.library_),
      team_(std::make_unique<MpiTeam>(all.team_->communicator(), members)),
      placement_(all.placement_.among(members)) {
  auto own = std::make_unique<const Communicator>(all.team_->communicator(), members);
  world_ = own->get();
  channels_[{}] = std::make_shared<Channel>(std::move(own));
}

executor::Peers& MpiBootstrap::peers(Split split) {
  return peers_.try_emplace(split, channel({}, split)->communicator()).first->second;
}

std::unique_ptr<backend::Bootstrap> MpiBootstrap::among(const std::vector<int>& members) {
  return std::make_unique<MpiBootstrap>(*this, members);
}

std::shared_ptr<Channel> MpiBootstrap::channel(const CvarWrites& writes, Split split) {
  std::shared_ptr<Channel>& known = channels_[{writes, split}];
  if (!known) known = private_channel(writes, split);
  return known;
}

std::shared_ptr<Channel> MpiBootstrap::private_channel(const CvarWrites& writes,
                                                       Split split) const {
  return std::make_shared<Channel>(*library_->vendor, writes, split, world_);
}

}  // namespace collscope::mpi
