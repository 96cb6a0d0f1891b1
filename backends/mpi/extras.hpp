// What only real libraries have: one-sided communication, and ranks that are set aside.
#pragma once

#include "model/helper_ranks.hpp"
#include "model/offload_names.hpp"
#include "mpi/bootstrap/mpi_team.hpp"
#include "mpi/channel.hpp"

namespace collscope {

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
  /// Collective on the others.
  virtual void release() = 0;
  /// Likewise. Starts or ends the traffic of background ranks.
  virtual void disturb(const Background& /*background*/) {}
};

/// Collective. Throws Unsupported on all ranks.
std::unique_ptr<Helpers> make_helpers(HelperRanks::Role role, const Division& division);

/// Serves the cases that are `is_offloaded`.
class Offloads {
 public:
  virtual ~Offloads() = default;
  /// Throws Unsupported.
  virtual std::unique_ptr<Implementation> make(const Case& which) = 0;
};

/// `helpers` may be null. All three must outlive the result.
std::unique_ptr<Offloads> make_offloads(std::shared_ptr<Channel> channel,
                                        const Placement& placement, Helpers* helpers);

/// Whether the library has OpenSHMEM beside it.
bool has_shmem();
/// Only in a launch that is meant for OpenSHMEM, which then starts MPI too. Returns whether it is.
bool start_shmem();
void end_shmem();

}  // namespace collscope
