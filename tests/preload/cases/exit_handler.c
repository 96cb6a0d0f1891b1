// A collective from an exit handler, before MPI_Finalize, as in a C++ static destructor.
#include <stdlib.h>

#include <mpi.h>

static double x[100000];
static int rank;

static void total(void) {
  MPI_Reduce(rank ? (void*)x : MPI_IN_PLACE, x, 100000, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
}

static void leave(void) {
  total();
  MPI_Finalize();
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  atexit(leave);
  total();
  return 0;
}
