// Calls MPI through the handle of its library, as ctypes and Julia do.
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming): the C library's name
#include <dlfcn.h>
#include <stddef.h>

#include <mpi.h>

int main(void) {
  Dl_info info;
  dladdr((void*)MPI_Get_version, &info);
  void* library = dlopen(info.dli_fname, RTLD_LAZY);
  ((int (*)(int*, char***))dlsym(library, "MPI_Init"))(NULL, NULL);
  ((int (*)(MPI_Comm))dlsym(library, "MPI_Barrier"))(MPI_COMM_WORLD);
  return ((int (*)(void))dlsym(library, "MPI_Finalize"))();
}
