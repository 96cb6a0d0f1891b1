// Makes some of any MPI library's calls slow. Its handles all fit an intptr_t.
// SLOW_ALLREDUCE_US and so on give the delays, which cease if the variable in FAST_WITH is set.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static void* after_delay(const char* variable, const char* function) {
  const char* delay_us = getenv(variable);
  const char* fast_with = getenv("FAST_WITH");
  if (delay_us != NULL && (fast_with == NULL || getenv(fast_with) == NULL)) {
    usleep(strtoul(delay_us, NULL, 10));
  }
  return dlsym(RTLD_NEXT, function);
}

// NOLINTBEGIN(readability-identifier-naming): MPI's names

int MPI_Allreduce(void* in, void* out, int count, intptr_t type, intptr_t op, intptr_t comm) {
  int (*next)(void*, void*, int, intptr_t, intptr_t, intptr_t) = NULL;
  *(void**)&next = after_delay("SLOW_ALLREDUCE_US", "MPI_Allreduce");
  return next(in, out, count, type, op, comm);
}

int MPI_Reduce(void* in, void* out, int count, intptr_t type, intptr_t op, int root,
               intptr_t comm) {
  int (*next)(void*, void*, int, intptr_t, intptr_t, int, intptr_t) = NULL;
  *(void**)&next = after_delay("SLOW_REDUCE_US", "MPI_Reduce");
  return next(in, out, count, type, op, root, comm);
}

int MPI_Bcast(void* buffer, int count, intptr_t type, int root, intptr_t comm) {
  int (*next)(void*, int, intptr_t, int, intptr_t) = NULL;
  *(void**)&next = after_delay("SLOW_BCAST_US", "MPI_Bcast");
  return next(buffer, count, type, root, comm);
}

// NOLINTEND(readability-identifier-naming)
