// A session's communicator is still in use after MPI_Finalize.
#include <stddef.h>

#include <mpi.h>

static int is_wrong(MPI_Comm comm) {
  int size = 0;
  double sum = 1;
  MPI_Comm_size(comm, &size);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
  return sum != size;
}

int main(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm before;
  MPI_Comm after;
  MPI_Init(NULL, NULL);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &before);
  int wrong = is_wrong(before);
  MPI_Finalize();
  MPI_Comm_dup(before, &after);
  for (int i = 0; i < 40; ++i) wrong += is_wrong(before) + is_wrong(after);
  MPI_Group_free(&group);
  MPI_Comm_free(&before);
  MPI_Comm_free(&after);
  return MPI_Session_finalize(&session) != MPI_SUCCESS || wrong != 0;
}
