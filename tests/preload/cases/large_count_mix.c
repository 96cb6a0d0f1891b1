// One rank takes the int form of a bcast, and the other the large-count form.
#include <stddef.h>

#include <mpi.h>

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int value = rank ? 0 : 7;
  if (rank)
    MPI_Bcast_c(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  else
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return value != 7;
}
