// Preloaded, this makes an MPI_Bcast of ints change the byte after its buffer.
#include <mpi.h>

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  if (type == MPI_INT) ++*(unsigned char*)((int*)data + count);
  return PMPI_Bcast(data, count, type, root, comm);
}
