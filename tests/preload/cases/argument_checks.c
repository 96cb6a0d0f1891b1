// Faulty calls that MPICH refuses: the same buffer twice, and a maximum of MPI_BYTE.
#include <stdio.h>

#include <mpi.h>

int main(void) {
  int x = 1, y;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int aliased = MPI_Allreduce(&x, &x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD) == MPI_SUCCESS;
  int bytes = MPI_Allreduce(&x, &y, 1, MPI_BYTE, MPI_MAX, MPI_COMM_WORLD) == MPI_SUCCESS;
  MPI_Finalize();
  if (aliased || bytes)
    printf("accepted: aliased buffers %d, maximum of MPI_BYTE %d\n", aliased, bytes);
  return aliased || bytes;
}
