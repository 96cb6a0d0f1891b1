// A plain C program on collscope/agent.h. The hosts call no MPI between the start and the end, and
// learn of progress only by looking at their memory.
//
//   agent_user [invalid | kill]
#include <mpi.h>
// agent.h declares its `open` only after mpi.h.
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <collscope/agent.h>

enum {
  count = 1 << 20,
  bytes = 4 * count,
  own = 0,
  theirs = bytes,
  fetched = 2 * bytes,
  links = 3 * bytes
};

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "wrong: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void await_value(const volatile int* place, int value) {
  while (*place != value) sched_yield();
}

// A put to the next host, and then a chain: once the host before has signalled, add its data to
// ours.
static void exchange(collscope_agent* agent, int rank, int size) {
  char* memory = collscope_agent_memory(agent);
  int* values = (int*)memory;
  const int next = (rank + 1) % size;
  const int last = (rank + size - 1) % size;
  for (int i = 0; i < count; ++i) values[i] = i + rank;
  const collscope_operation chain[] = {
      {.kind = COLLSCOPE_OP_SIGNAL, .rank = next, .remote_counter = 1},
      {.kind = COLLSCOPE_OP_REDUCE,
       .datatype = COLLSCOPE_INT32,
       .op = COLLSCOPE_SUM,
       .to = theirs,
       .from = theirs,
       .right = own,
       .bytes = bytes,
       .counter = 1,
       .threshold = 1},
      {.kind = COLLSCOPE_OP_GET,
       .rank = last,
       .to = fetched,
       .from = own,
       .bytes = bytes,
       .after = 2}};
  memcpy(memory + links, chain, sizeof chain);
  for (int part = 0; part < 1024; ++part) {
    const uint64_t offset = (uint64_t)part * (bytes / 1024);
    collscope_agent_put(agent, own + offset, next, theirs + offset, bytes / 1024);
  }
  uint64_t ticket = 0;
  collscope_agent_chain(agent, links, 3, &ticket);
  await_value(&values[3 * count - 1], count - 1 + last);
  require(collscope_agent_wait(agent, ticket) == COLLSCOPE_AGENT_OK, "the ticket");
  for (int i = 0; i < count; ++i) {
    require(values[count + i] == 2 * i + rank + last && values[2 * count + i] == i + last,
            "the data");
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const char* mode = argc > 1 ? argv[1] : "";
  int agent_id = getpid();
  if (strcmp(mode, "kill") == 0) MPI_Bcast(&agent_id, 1, MPI_INT, 1, MPI_COMM_WORLD);
  collscope_agent* agent = NULL;
  MPI_Comm hosts = MPI_COMM_NULL;
  const int code = collscope_agent_open(MPI_COMM_WORLD, 1, (uint64_t)4 * bytes, &agent, &hosts);
  if (agent != NULL) {
    int rank = 0;
    int size = 0;
    uint64_t ticket = 0;
    MPI_Comm_rank(hosts, &rank);
    MPI_Comm_size(hosts, &size);
    exchange(agent, rank, size);
    if (strcmp(mode, "invalid") == 0) collscope_agent_put(agent, links, 0, own, bytes + 1);
    if (strcmp(mode, "kill") == 0) {
      signal(SIGTERM, SIG_IGN);  // the launcher will want to end this rank too
      kill(agent_id, SIGKILL);
      while (kill(agent_id, 0) == 0) sched_yield();
    }
    collscope_agent_flush(agent, &ticket);
    printf("host %d of %d: %d\n", rank, size, collscope_agent_wait(agent, ticket));
    fflush(stdout);
    collscope_agent_close(agent);
    MPI_Comm_free(&hosts);
  }
  MPI_Finalize();
  return code;
}
