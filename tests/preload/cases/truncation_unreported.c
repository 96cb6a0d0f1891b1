// A faulty program: the root sends more than the other rank receives. The library says so.
#include <stdio.h>

#include <mpi.h>

int main(void) {
  int rank, x[2] = {1, 2};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int code = MPI_Bcast(x, rank ? 1 : 2, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 1 && code == MPI_SUCCESS) puts("a truncated bcast returned MPI_SUCCESS");
  return rank == 1 && code == MPI_SUCCESS;
}
