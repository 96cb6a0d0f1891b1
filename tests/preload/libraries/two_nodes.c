// Preloaded, this makes the even and the odd ranks look like two nodes.
#include <mpi.h>

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
int PMPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* node) {
  (void)type;
  (void)info;
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return PMPI_Comm_split(comm, rank % 2, key, node);
}
