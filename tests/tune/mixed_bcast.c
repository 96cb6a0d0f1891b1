// One rank describes 8 KiB as one element of a derived type, and the others as ints, which MPI
// allows. The argument is that rank. Rank 0 is the root, and prints the rules that Open MPI was
// given.
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>

enum { length = 1 << 11 };
static int message[length];

static void print_rules(void) {
  const char* path = getenv("OMPI_MCA_coll_tuned_dynamic_rules_filename");
  FILE* file = path != NULL ? fopen(path, "r") : NULL;
  if (file == NULL) return;
  for (int c = fgetc(file); c != EOF; c = fgetc(file)) putchar(c);
  fclose(file);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) print_rules();
  const int is_derived = argc > 1 && rank == strtol(argv[1], NULL, 10);
  MPI_Datatype whole = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(length, MPI_INT, &whole);
  MPI_Type_commit(&whole);
  for (int i = 0; i < length; ++i) message[i] = rank == 0 ? i : -1;
  MPI_Bcast(message, is_derived ? 1 : length, is_derived ? whole : MPI_INT, 0, MPI_COMM_WORLD);
  for (int i = 0; i < length; ++i) {
    if (message[i] != i) MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Type_free(&whole);
  MPI_Finalize();
  return 0;
}
