// What the preload library knows of the application's ranks, once MPI has started.
#pragma once

#include <optional>
#include <string>

#include "interpose/recording/recording.hpp"
#include "interpose/shim/hooks.hpp"
#include "mpi/bootstrap/mpi_team.hpp"

namespace collscope::interposer {

/// Never destroyed: attribute callbacks call MPI within MPI_Finalize, and sessions after it.
struct AppWorld {
  /// On a communicator of its own, and by point-to-point calls only.
  mpi::MpiTeam team;
  /// Set once the ranks are known to agree about the library's collectives, which finding it uses.
  std::optional<Placement> placement{};
  /// This rank alone. Calls on it return their errors, and reach no handler of the application's.
  mpi::Communicator self{team.communicator(), {team.rank()}};
  MPI_Group group = group_of(MPI_COMM_WORLD);

  static MPI_Group group_of(MPI_Comm comm);
  /// The ranks in MPI_COMM_WORLD of an intracommunicator's; empty if any is from another job.
  std::vector<int> members_of(MPI_Comm comm) const;
  Placement placement_of(const std::vector<int>& members) const {
    return placement.value().among(members);
  }
};

using recording::tell_user;

/// Puts `replacement` in the way of a function, and keeps the next in line.
template <class Function>
void intercept(const shim::Hooks& hooks, const char* name, Function*& next, Function* replacement) {
  next = reinterpret_cast<Function*>(hooks.target(name));
  if (next != nullptr) hooks.route(name, reinterpret_cast<void*>(replacement));
}

}  // namespace collscope::interposer
