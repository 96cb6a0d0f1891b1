// A PMPI tool. Rank 0 prints how many allreduces it saw, and how many calls that only collscope
// itself would make.
#include <stdio.h>

#include <mpi.h>

static int allreduces, others;

int MPI_Init(int* argc, char*** argv) {
  allreduces = 0;
  return PMPI_Init(argc, argv);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++allreduces;
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Comm_group(MPI_Comm comm, MPI_Group* group) {
  ++others;
  return PMPI_Comm_group(comm, group);
}

int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  ++others;
  return PMPI_Send(data, count, type, to, tag, comm);
}

int MPI_Finalize(void) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) printf("profiled %d allreduces and %d others\n", allreduces, others);
  return PMPI_Finalize();
}
