// The helper ranks of a launch: agents, reducers or background.
#pragma once

#include <algorithm>
#include <numeric>

#include "model/helper_ranks.hpp"
#include "mpi/bootstrap/channel.hpp"
#include "mpi/bootstrap/mpi_team.hpp"

namespace collscope::mpi {

/// How a launch's ranks are divided.
struct Division {
  const Communicator& everyone;
  const Placement& placement;
  std::vector<int> computing;

  bool computes() const { return std::ranges::binary_search(computing, everyone.rank()); }
  std::vector<int> all() const {
    std::vector<int> ranks(placement.ranks());
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
  }
  std::vector<int> helping() const {
    std::vector<int> ranks;
    std::ranges::set_difference(all(), computing, std::back_inserter(ranks));
    return ranks;
  }
  std::vector<int> own_kind() const { return computes() ? computing : helping(); }
};

/// The helper ranks, as all ranks see them.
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
std::unique_ptr<Helpers> make_background(const Division& division);

}  // namespace collscope::mpi
