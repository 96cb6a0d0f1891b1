// Users' allreduce functions, good and bad.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <collscope/regions.h>
#include <mpi.h>

#define ALLREDUCE(name) \
  int name(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)

static int is_rank_one(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank == 1;
}

ALLREDUCE(good) {
  return MPI_Allreduce(in, out, count, type, op, comm);
}

ALLREDUCE(naps) {
  collscope_region_begin("pack", COLLSCOPE_COPY);
  if (is_rank_one(comm)) usleep(50000);
  collscope_region_begin("sum", COLLSCOPE_COMMUNICATION);
  const int code = good(in, out, count, type, op, comm);
  collscope_region_end();
  return code;
}

ALLREDUCE(one_short) {
  return good(in, out, count - 1, type, op, comm);
}

ALLREDUCE(fails) {
  const int code = good(in, out, count, type, op, comm);
  return is_rank_one(comm) ? MPI_ERR_OP : code;
}

ALLREDUCE(crashes) {
  if (is_rank_one(comm)) raise(SIGSEGV);
  return good(in, out, count, type, op, comm);
}

// Only AddressSanitizer notices.
ALLREDUCE(reads_too_far) {
  char* bytes = calloc(count, 1);
  memcpy(out, bytes, count + 1);
  free(bytes);
  return good(in, out, count, type, op, comm);
}

ALLREDUCE(hangs) {
  while (is_rank_one(comm)) pause();
  return good(in, out, count, type, op, comm);
}

// With the exit code that the runner itself gives to a full disk.
ALLREDUCE(exits) {
  if (is_rank_one(comm)) _exit(3);
  return good(in, out, count, type, op, comm);
}

// As the kernel does when memory runs out.
ALLREDUCE(kills_itself) {
  if (is_rank_one(comm)) raise(SIGKILL);
  return good(in, out, count, type, op, comm);
}

// Rank 1 writes its process id into the file `waiting`, and goes on when there is a file `go`.
ALLREDUCE(waits) {
  if (is_rank_one(comm) && access("go", F_OK) != 0) {
    FILE* file = fopen("waiting", "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    while (access("go", F_OK) != 0) usleep(1000);
  }
  return good(in, out, count, type, op, comm);
}
