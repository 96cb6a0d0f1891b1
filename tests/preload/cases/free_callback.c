/* A collective from a communicator's delete callback; then another communicator takes its handle.
 */
#include <stddef.h>

#include <mpi.h>

static int leave(MPI_Comm comm, int key, void* value, void* extra) {
  (void)key, (void)value, (void)extra;
  return MPI_Barrier(comm);
}

int main(void) {
  int rank, key, wrong = 0;
  MPI_Comm comm;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave, &key, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_attr(comm, key, NULL);
  MPI_Barrier(comm);
  MPI_Comm_free(&comm);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
  MPI_Comm_rank(comm, &rank);
  for (int i = 0; i < 40; ++i) {
    int value = rank ? -1 : i;
    MPI_Bcast(&value, 1, MPI_INT, 0, comm);
    wrong += value != i;
  }
  MPI_Finalize();
  return wrong != 0;
}
