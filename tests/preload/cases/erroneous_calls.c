// Makes erroneous calls, each on a communicator of its own and both as its first call and as a
// later one. Rank 0 prints the class of the error that each of two ranks got.
#include <stdio.h>

#include <mpi.h>

enum { most = 4096, faults = 17 };
static int in[2 * most], out[2 * most];

static int call(int fault, int rank, MPI_Comm comm, MPI_Datatype uncommitted) {
  const int longer_on_0 = rank == 0 ? 2 : 1;
  switch (fault) {
    case 0:
      return MPI_Bcast(in, longer_on_0, MPI_INT, 0, comm);
    case 1:
      return MPI_Bcast(in, longer_on_0, MPI_INT, 1, comm);
    case 2:  // The tests' rules end between these two sizes.
      return MPI_Bcast(in, rank == 0 ? 200 : 20, MPI_INT, 0, comm);
    case 3:
      return MPI_Bcast(in, rank == 0 ? 20 : 200, MPI_INT, 0, comm);
    case 4:
      return MPI_Reduce(in, out, longer_on_0, MPI_INT, MPI_SUM, 1, comm);
    case 5:
      return MPI_Scatter(in, 2, MPI_INT, out, longer_on_0, MPI_INT, 0, comm);
    case 6:
      return MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm);
    case 7:
      return MPI_Allgather(in, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, comm);
    case 8:
      return MPI_Bcast(in, 1, uncommitted, 0, comm);
    case 9:
      return MPI_Alltoall(in, 1, uncommitted, out, 2, MPI_INT, comm);
    case 10:
      return MPI_Bcast(in, -1, MPI_INT, 0, comm);
    case 11:
      return MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_BAND, comm);
    case 12:
      return MPI_Allreduce(in, in, 8, MPI_INT, MPI_SUM, comm);
    case 13:
      return MPI_Gather(in, 1, MPI_DATATYPE_NULL, out, 1, MPI_INT, 0, comm);
    case 14:  // The other rank makes no call.
      return rank == 0 ? MPI_Bcast(in, 1, MPI_INT, 2, comm) : MPI_SUCCESS;
    case 15: {  // The root is refused, and tries again.
      const int code = MPI_Reduce(in, in, 8, MPI_INT, MPI_SUM, 0, comm);
      if (code != MPI_SUCCESS) MPI_Reduce(in, out, 8, MPI_INT, MPI_SUM, 0, comm);
      return code;
    }
    default:
      return MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, comm);
  }
}

int main(void) {
  int rank = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Open MPI reports some errors here, whatever the call's communicator.
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Datatype uncommitted;
  MPI_Type_contiguous(2, MPI_INT, &uncommitted);
  for (int fault = 0; fault < faults; ++fault) {
    for (int is_first = 0; is_first < 2; ++is_first) {
      MPI_Comm comm;
      MPI_Comm_dup(MPI_COMM_WORLD, &comm);
      MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
      if (!is_first) MPI_Barrier(comm);
      int own[2] = {0, rank + fault};
      MPI_Error_class(call(fault, rank, comm, uncommitted), &own[0]);
      // The communicator must still work.
      for (int i = 0; i < 3; ++i) MPI_Allreduce(MPI_IN_PLACE, &own[1], 1, MPI_INT, MPI_SUM, comm);
      MPI_Comm_free(&comm);
      int all[4];
      MPI_Gather(own, 2, MPI_INT, all, 2, MPI_INT, 0, MPI_COMM_WORLD);
      if (rank == 0) printf("fault %d: %d and %d, then %d\n", fault, all[0], all[2], all[1]);
    }
  }
  MPI_Type_free(&uncommitted);
  return MPI_Finalize();
}
