// Preloaded, this makes MPI_Bcast at FAULT_ROOT go wrong in the way that FAULT names, but only
// while the variable that FAULT_VARIABLE names holds FAULT_TEXT, in its value or in the file of
// that name. So a fault can come and go with a rule, or with one kind of launch. With SLOW_BCAST,
// the library's broadcast loses every race, and with SLOW_ALLREDUCE its allreduce of doubles. At
// SLOW_MESSAGES_AT ranks, long messages are slow in place of that allreduce, and at
// WRONG_MESSAGES_AT ranks they arrive damaged.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <mpi.h>

static int is_set_to(const char* variable, const char* value) {
  const char* found = getenv(variable);
  return found != NULL && strcmp(found, value) == 0;
}

static int is_armed(void) {
  const char* variable = getenv("FAULT_VARIABLE");
  const char* value = variable != NULL ? getenv(variable) : NULL;
  const char* text = getenv("FAULT_TEXT");
  if (value == NULL || text == NULL) return 0;
  char content[4096] = "";
  FILE* file = fopen(value, "r");
  if (file != NULL) {
    content[fread(content, 1, sizeof content - 1, file)] = 0;
    fclose(file);
  }
  return strstr(value, text) != NULL || strstr(content, text) != NULL;
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  if (getenv("SLOW_BCAST") != NULL) usleep(5000);
  const int code = PMPI_Bcast(buffer, count, type, root, comm);
  const int faulty_root = is_set_to("FAULT_ROOT", "0") ? 0 : 1;
  if (count == 0 || root != faulty_root || !is_armed()) return code;
  if (is_set_to("FAULT", "wrong")) *(unsigned char*)buffer ^= 1U;
  if (is_set_to("FAULT", "crash")) MPI_Abort(comm, 1);
  while (is_set_to("FAULT", "hang")) pause();
  return code;
}

static int is_rank_count(const char* variable) {
  const char* wanted = getenv(variable);
  int ranks = 0;
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return wanted != NULL && strtol(wanted, NULL, 10) == ranks;
}

int MPI_Sendrecv(const void* from, int count, MPI_Datatype type, int to, int tag, void* into,
                 int room, MPI_Datatype its_type, int source, int its_tag, MPI_Comm comm,
                 MPI_Status* status) {
  if (count >= 1024 && is_rank_count("SLOW_MESSAGES_AT")) usleep(20000);
  const int code = PMPI_Sendrecv(from, count, type, to, tag, into, room, its_type, source, its_tag,
                                 comm, status);
  if (room >= 1024 && is_rank_count("WRONG_MESSAGES_AT")) memset(into, 0x55, 8);
  return code;
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  if (type == MPI_DOUBLE && getenv("SLOW_ALLREDUCE") != NULL && !is_rank_count("SLOW_MESSAGES_AT"))
    usleep(5000);
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Finalize(void) {
  if (is_set_to("FAULT", "crash_at_end") && is_armed()) MPI_Abort(MPI_COMM_WORLD, 1);
  return PMPI_Finalize();
}
