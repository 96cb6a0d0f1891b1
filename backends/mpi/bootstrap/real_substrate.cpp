#include <cstdlib>

#include "mpi/mpi_backend.hpp"
#include "mpi/substrate.hpp"
#include "support/drain.hpp"

namespace collscope {

int run_ranks(const std::function<int()>& rank, int /*deadlock_exit_code*/) {
  return rank();
}

void check_world() {}

void skip_data(bool /*skips*/) {}

std::optional<SimulatedHost> simulated_host() {
  return std::nullopt;
}

std::unique_ptr<MpiVendor> make_dialect(const Catalogue& identity) {
  switch (identity.family) {
    case Family::openmpi:
      return make_open_mpi_dialect();
    case Family::mpich:
      return make_mpich_dialect(identity.device);
    case Family::intelmpi:
      return make_intel_mpi_dialect();
    case Family::craympich:
      return make_cray_mpich_dialect();
    default:
      return std::make_unique<MpiVendor>();
  }
}

std::unique_ptr<MpiTeam> make_team() {
  return std::make_unique<MpiTeam>();
}

std::unique_ptr<LocalOps> make_host_ops(Datatype datatype, Op op) {
  return std::make_unique<LocalOps>(datatype, op);
}

MPI_Op mpi_op(Op op) {
  const std::array ops{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR};
  return ops.at(static_cast<std::size_t>(op));
}

void abort_ranks(int exit_code) {
  drain(stderr);
  MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

}  // namespace collscope
