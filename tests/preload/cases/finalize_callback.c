/* MPI lets a library clean up collectively from the delete callback of an attribute on
 * MPI_COMM_SELF. */
#include <stddef.h>

#include <mpi.h>

static MPI_Comm own;

static int clean_up(MPI_Comm comm, int key, void* value, void* extra) {
  (void)comm, (void)key, (void)value, (void)extra;
  for (int i = 0; i < 20; ++i) MPI_Barrier(own);
  return MPI_Comm_free(&own);
}

int main(void) {
  int key;
  MPI_Init(NULL, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  for (int i = 0; i < 20; ++i) MPI_Barrier(own);
  return MPI_Finalize();
}
