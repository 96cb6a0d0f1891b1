// The same inputs must give the same sums on every call.
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

int main(void) {
  int rank, changes = 0;
  double in[64], out[64], first[64];
  MPI_Comm comm;
  MPI_Init(NULL, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_rank(comm, &rank);
  srand48(rank + 1);
  for (int i = 0; i < 64; ++i) in[i] = 1 / (drand48() + 0.1);
  for (int call = 0; call < 40; ++call) {
    MPI_Allreduce(in, out, 64, MPI_DOUBLE, MPI_SUM, comm);
    if (call == 0) memcpy(first, out, sizeof out);
    for (int i = 0; i < 64; ++i) changes += first[i] != out[i];
  }
  MPI_Finalize();
  return changes != 0;
}
