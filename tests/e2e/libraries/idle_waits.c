// Preloaded, this makes a rank that waits give up its core. Ranks that spin on a shared core take
// a whole time slice for every message.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  // MPICH polls its own shared memory between two polls of UCX, so a few idle ones mean nothing.
  idle_polls_per_yield = 8,
  // A yield that returns sooner has let nobody else run.
  switched_ns = 2500,
  sleep_ns = 20000,
  shortest_slice_ns = 100000,
};

// A peer on another core may answer at any moment. Waiting for it must outlast a sleep, or two
// ranks would take turns at sleeping. The tests' `one_core` marker sets the variable.
static int futile_yields_per_sleep(void) {
  static _Thread_local int yields;
  if (yields == 0) yields = getenv("RANKS_SHARE_ONE_CORE") != NULL ? 8 : 512;
  return yields;
}

static long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

// Since Linux 6.12, a thread that asks for short time slices takes the core as soon as it wakes.
// Otherwise every message would wait for the slice of some other test to end.
static void ask_for_short_slices(void) {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
  } attributes;
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime_ns = shortest_slice_ns;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

// Linux schedules each session as a group, and a yield hands the core over only within the group.
// Hydra starts a session for each rank and SLURM one for each node, so those must sleep instead.
int sched_yield(void) {
  static _Thread_local int futile_yields;
  if (futile_yields == futile_yields_per_sleep()) {
    static _Thread_local int has_slept;
    if (!has_slept) ask_for_short_slices();
    has_slept = 1;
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
