// Preloaded, this makes MPI_Allreduce and MPI_Alltoall on floats go wrong in the way that the
// variable FAULT names.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

static int fault_is(const char* name) {
  const char* chosen = getenv("FAULT");
  return chosen != NULL && strcmp(chosen, name) == 0;
}

static int is_stale(void) {
  static int calls = 0;
  return fault_is("first_call_only") && calls++ > 0;
}

static void spoil(const void* in, float* out, int count, MPI_Comm comm) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  for (int i = 0; i < count; ++i) {
    if (fault_is("nan")) out[i] = NAN;
    if (fault_is("last_block") && rank == size - 1 && i >= count - count / size) out[i] += 1;
  }
  if (fault_is("overrun")) out[count] = 0;
  if (fault_is("input")) ((float*)in)[1] = 0.5F;
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  if (is_stale()) return MPI_SUCCESS;
  const int code = PMPI_Allreduce(in, out, count, type, op, comm);
  spoil(in, out, count, comm);
  return code;
}

int MPI_Alltoall(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count,
                 MPI_Datatype out_type, MPI_Comm comm) {
  if (is_stale()) return MPI_SUCCESS;
  int size = 0;
  MPI_Comm_size(comm, &size);
  const int code = PMPI_Alltoall(in, in_count, in_type, out, out_count, out_type, comm);
  spoil(in, out, out_count * size, comm);
  return code;
}

int MPI_Barrier(MPI_Comm comm) {
  return fault_is("no_barrier") ? MPI_SUCCESS : PMPI_Barrier(comm);
}

int MPI_Put(const void* from, int count, MPI_Datatype type, int rank, MPI_Aint offset,
            int its_count, MPI_Datatype its_type, MPI_Win window) {
  const int lost = fault_is("short_put") ? 1 : 0;
  return PMPI_Put(from, count - lost, type, rank, offset, its_count - lost, its_type, window);
}

// The harness sends 64-bit integers, and the point-to-point cases send floats.
int MPI_Send(const void* from, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm) {
  const int lost = fault_is("short_message") && type == MPI_FLOAT ? 1 : 0;
  const int is_cut = fault_is("short_payload") && type == MPI_INT64_T && count == 1000;
  return PMPI_Send(from, count - lost - is_cut, type, rank, tag, comm);
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request) {
  const int lost = fault_is("short_message") && type == MPI_FLOAT ? 1 : 0;
  return PMPI_Isend(from, count - lost, type, rank, tag, comm, request);
}

int MPI_Sendrecv(const void* from, int count, MPI_Datatype type, int to, int tag, void* into,
                 int its_count, MPI_Datatype its_type, int source, int its_tag, MPI_Comm comm,
                 MPI_Status* status) {
  const int lost = fault_is("short_message") && type == MPI_FLOAT ? 1 : 0;
  return PMPI_Sendrecv(from, count - lost, type, to, tag, into, its_count, its_type, source,
                       its_tag, comm, status);
}
