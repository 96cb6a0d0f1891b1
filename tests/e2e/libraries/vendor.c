// Makes the library call itself whatever VERSION_TEXT says.
#include <stdio.h>
#include <stdlib.h>

// Within every library's MPI_MAX_LIBRARY_VERSION_STRING.
enum { longest_text = 256 };

int MPI_Get_library_version(char* version, int* length) {
  *length = snprintf(version, longest_text, "%s", getenv("VERSION_TEXT"));
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
int PMPI_Get_library_version(char* version, int* length) {
  return MPI_Get_library_version(version, length);
}
