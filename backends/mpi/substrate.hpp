// What differs between ranks on real machines and ranks in a simulation. real_substrate.cpp and
// backends/simgrid each define all of it, with `run_ranks` and `check_world`.
#pragma once

#include "executor/local_ops.hpp"
#include "mpi/bootstrap/mpi_team.hpp"
#include "mpi/vendors/vendor.hpp"

namespace collscope {

std::unique_ptr<MpiVendor> make_dialect(const Catalogue& identity);
std::unique_ptr<MpiTeam> make_team();
std::unique_ptr<LocalOps> make_host_ops(Datatype datatype, Op op);
MPI_Op mpi_op(Op op);
[[noreturn]] void abort_ranks(int exit_code);

// Local work takes no simulated time unless it is charged.
#ifdef COLLSCOPE_SIMULATED
void charge_reduction(Count bytes);
void charge_copy(Count bytes);
bool moves_data();
#else
constexpr bool moves_data() {
  return true;
}
inline void charge_reduction(Count /*bytes*/) {}
inline void charge_copy(Count /*bytes*/) {}
#endif

}  // namespace collscope
