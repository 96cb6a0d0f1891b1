// SMPI's k-nomial bcast calls Comm::init_smp() unless the communicator has its node leaders, and
// then never reads them. Every new communicator runs that bcast to agree on an id. SimGrid installs
// no header for these functions, so they are found by their symbols.
#include <dlfcn.h>

#include <mpi.h>

#include "simgrid/simulation.hpp"

namespace collscope::simulation {
namespace {

using Bcast = int(void*, int, MPI_Datatype, int, MPI_Comm);

template <class Type>
Type* smpi_symbol(const char* name) {
  return reinterpret_cast<Type*>(dlsym(RTLD_DEFAULT, name));
}

struct SmpiInsides {
  Bcast** chosen_bcast = smpi_symbol<Bcast*>("_ZN7simgrid4smpi5colls5bcastE");
  Bcast* open_mpi_bcast =
      smpi_symbol<Bcast>("_ZN7simgrid4smpi11bcast__ompiEPviPNS0_8DatatypeEiPNS0_4CommE");
  MPI_Comm (*leaders)(MPI_Comm) =
      smpi_symbol<MPI_Comm(MPI_Comm)>("_ZNK7simgrid4smpi4Comm16get_leaders_commEv");
  void (*set_leaders)(MPI_Comm, MPI_Comm) =
      smpi_symbol<void(MPI_Comm, MPI_Comm)>("_ZN7simgrid4smpi4Comm16set_leaders_commEPS1_");
};

const SmpiInsides& smpi_insides() {
  static const SmpiInsides insides;
  return insides;
}

int bcast_without_survey(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  const SmpiInsides& smpi = smpi_insides();
  // The world is one object for all ranks, so none may change it for a while.
  const bool pretends = comm != MPI_COMM_WORLD && smpi.leaders(comm) == MPI_COMM_NULL;
  if (pretends) smpi.set_leaders(comm, comm);
  const int code = smpi.open_mpi_bcast(buffer, count, type, root, comm);
  if (pretends) smpi.set_leaders(comm, MPI_COMM_NULL);
  return code;
}

}  // namespace

void skip_survey_of_nodes_in_bcast() {
  const SmpiInsides& smpi = smpi_insides();
  if (smpi.chosen_bcast != nullptr && smpi.leaders != nullptr && smpi.set_leaders != nullptr &&
      *smpi.chosen_bcast == smpi.open_mpi_bcast) {
    *smpi.chosen_bcast = bcast_without_survey;
  }
}

}  // namespace collscope::simulation
