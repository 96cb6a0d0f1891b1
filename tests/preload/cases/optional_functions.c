// Looks for newer functions at run time and tries them, as mpi4py's wheels do. One that the library
// lacks must not seem to work.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#include <mpi.h>

static const char* outcome(int code) {
  return code == (int)0xaaaaaaaaU ? "missing" : code == MPI_SUCCESS ? "works" : "fails";
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int (*barrier_init)(MPI_Comm, MPI_Info, MPI_Request*) = NULL;
  int (*get_status_all)(int, const MPI_Request*, int*, MPI_Status*) = NULL;
  *(void**)&barrier_init = dlsym(RTLD_DEFAULT, "MPI_Barrier_init");
  *(void**)&get_status_all = dlsym(RTLD_DEFAULT, "MPI_Request_get_status_all");
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  int flag = 0;
  puts(get_status_all ? outcome(get_status_all(1, &request, &flag, &status)) : "missing");
  puts(barrier_init ? outcome(barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request)) : "missing");
  if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
  return MPI_Finalize();
}
