// A bcast from MPI_BOTTOM, with a type of absolute addresses.
#include <stddef.h>

#include <mpi.h>

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int value = rank ? 0 : 7;
  MPI_Aint at;
  MPI_Datatype type;
  MPI_Get_address(&value, &at);
  MPI_Type_create_hindexed_block(1, 1, &at, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(MPI_BOTTOM, 1, type, 0, MPI_COMM_WORLD);
  MPI_Type_free(&type);
  MPI_Finalize();
  return value != 7;
}
