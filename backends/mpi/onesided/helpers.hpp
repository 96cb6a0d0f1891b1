// The ranks of a launch that are set aside, as agents, reducers or background.
#pragma once

#include "model/helper_ranks.hpp"
#include "mpi/bootstrap/channel.hpp"
#include "mpi/bootstrap/mpi_team.hpp"

namespace collscope::mpi {

/// How a launch's ranks are divided.
struct Division {
  const Communicator& everyone;
  const Placement& placement;
  std::vector<int> computing;

  std::vector<int> all() const;
  std::vector<int> further() const;
  bool computes() const;
};

/// The ranks that are set aside, as all ranks see them.
class Helpers {
 public:
  virtual ~Helpers() = default;
  /// On those ranks. Returns once they are released.
  virtual void serve() = 0;
  /// Collective on the computing ranks.
  virtual void release() = 0;
  /// Starts or ends the traffic of background ranks. Collective on the computing ranks.
  virtual void disturb(const Background& /*background*/) {}
};

/// Collective. Throws Unsupported on all ranks.
std::unique_ptr<Helpers> make_helpers(HelperRanks::Role role, const Division& division);

}  // namespace collscope::mpi
