// Erroneous calls that take counts, or do not block. The library must get the blocking ones, so
// that it reports them or carries them out as it does without a tuning.
#include <stdio.h>

#include <mpi.h>

static void report(const char* name, int rank, int code, const int* data) {
  int kind = 0;
  MPI_Error_class(code, &kind);
  printf("%s, rank %d: %d, %d %d %d %d\n", name, rank, kind, data[0], data[1], data[2], data[3]);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int in[4] = {10 * rank + 1, 10 * rank + 2, 10 * rank + 3, 10 * rank + 4};
  int out[4] = {0};
  const int ones[2] = {1, 1};
  const int starts[2] = {0, 2};
  const int room_to_spare[2] = {1, 2};
  const int negative[2] = {-1, -1};
  MPI_Comm comm = MPI_COMM_WORLD;
  if (argc > 1) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(in, out, 1 + rank, MPI_INT, MPI_SUM, comm, &request);
    printf("%s\n", MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS ? "unnoticed" : "failed");
    return MPI_Finalize();
  }
  report("right", rank, MPI_Alltoallv(in, ones, starts, MPI_INT, out, ones, starts, MPI_INT, comm),
         out);
  const int* counts = rank == 0 ? room_to_spare : ones;
  report("alltoallv", rank,
         MPI_Alltoallv(in, ones, starts, MPI_INT, out, counts, starts, MPI_INT, comm), out);
  report("gatherv", rank, MPI_Gatherv(in + 1, 1, MPI_INT, out, counts, starts, MPI_INT, 0, comm),
         out);
  report("scatterv", rank, MPI_Scatterv(in, ones, starts, MPI_INT, out, 1 + rank, MPI_INT, 0, comm),
         out);
  report("negative", rank,
         MPI_Alltoallv(in, negative, starts, MPI_INT, out, negative, starts, MPI_INT, comm), out);
  return MPI_Finalize();
}
