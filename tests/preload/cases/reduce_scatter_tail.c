// In place, reduce_scatter_block puts its result in the first block. Is the rest left alone?
#include <stdio.h>

#include <mpi.h>

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int x[2] = {10 + rank, 20 + rank};
  MPI_Reduce_scatter_block(MPI_IN_PLACE, x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  if (x[1] != 20 + rank)
    printf("rank %d: result %d; the second element was %d, and is %d\n", rank, x[0], 20 + rank,
           x[1]);
  return x[1] != 20 + rank;
}
