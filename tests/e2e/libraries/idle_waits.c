// Preloaded, this makes a rank that waits give up its core. Ranks that spin on a shared core take
// a whole time slice for every message.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  // MPICH polls its own shared memory between two polls of UCX, so a few idle ones mean nothing.
  idle_polls_per_yield = 8,
  futile_yields_per_sleep = 8,
  // A yield that returns sooner has let nobody else run.
  switched_ns = 2500,
  sleep_ns = 20000,
};

static long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

// Linux schedules each session as a group, and a yield hands the core over only within the group.
// Hydra starts a session for each rank and SLURM one for each node, so those must sleep instead.
int sched_yield(void) {
  static _Thread_local int futile_yields;
  if (futile_yields == futile_yields_per_sleep) {
    futile_yields = 0;
    nanosleep(&(struct timespec){.tv_nsec = sleep_ns}, NULL);
    return 0;
  }
  const long before_ns = now_ns();
  syscall(SYS_sched_yield);
  futile_yields = now_ns() - before_ns < switched_ns ? futile_yields + 1 : 0;
  return 0;
}

typedef unsigned (*Progress)(void* worker);

// RTLD_NEXT would miss a UCX that was loaded privately, as Open MPI's components load it.
static Progress find_progress(void) {
  void* ucx = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
  return (Progress)dlsym(ucx != NULL ? ucx : RTLD_NEXT, "ucp_worker_progress");
}

// MPICH on UCX has no setting that makes it yield.
unsigned ucp_worker_progress(void* worker) {
  static _Thread_local Progress progress;
  static _Thread_local unsigned idle_polls;
  if (progress == NULL) progress = find_progress();
  const unsigned events = progress(worker);
  if (events == 0 && ++idle_polls % idle_polls_per_yield == 0) sched_yield();
  return events;
}
