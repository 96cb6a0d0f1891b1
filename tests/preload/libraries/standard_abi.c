// Preloaded, this makes any library claim the standard binary interface of MPI 5.

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
int PMPI_Abi_get_version(int* major, int* minor) {
  *major = 1;
  *minor = 0;
  return 0;
}
