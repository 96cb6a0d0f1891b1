// Calls the large-count forms because their symbols exist, as mpi4py's wheels do. Under collscope
// they exist even if the library lacks them.
#include <dlfcn.h>
#include <stddef.h>

#include <mpi.h>

typedef int Bcast(void*, MPI_Count, MPI_Datatype, int, MPI_Comm);
typedef int Gatherv(const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                    MPI_Datatype, int, MPI_Comm);
typedef int Ialltoallv(const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                       const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm, MPI_Request*);

int main(void) {
  void* all = dlopen(NULL, RTLD_LAZY);
  Bcast* bcast = (Bcast*)dlsym(all, "MPI_Bcast_c");
  Gatherv* gatherv = (Gatherv*)dlsym(all, "MPI_Gatherv_c");
  Ialltoallv* ialltoallv = (Ialltoallv*)dlsym(all, "MPI_Ialltoallv_c");
  int rank = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int value = rank + 7;
  bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
  int wrong = value != 8;

  const MPI_Count counts[2] = {1, 1};
  const MPI_Aint swapped[2] = {1, 0};
  int pair[2] = {0, 1};
  gatherv(&rank, 1, MPI_INT, pair, rank == 0 ? counts : NULL, swapped, MPI_INT, 0, MPI_COMM_WORLD);
  wrong += rank == 0 && (pair[0] != 1 || pair[1] != 0);
  for (int i = 0; i < 3; ++i) {
    const int sent[2] = {10 * rank, 10 * rank + 1};
    MPI_Request request;
    ialltoallv(sent, counts, swapped, MPI_INT, pair, counts, swapped, MPI_INT, MPI_COMM_WORLD,
               &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    wrong += pair[0] != 11 - rank || pair[1] != 1 - rank;
  }
#if MPI_VERSION < 4
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  wrong += bcast(&value, ((MPI_Count)1 << 32) + 1, MPI_INT, 0, MPI_COMM_WORLD) != MPI_ERR_COUNT;
#endif
  MPI_Finalize();
  return wrong != 0;
}
