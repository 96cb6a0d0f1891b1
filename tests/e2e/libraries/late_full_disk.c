// Preloaded, this reports a full disk as network file systems do: not on writing, but on the call
// that the variable FAULT names, `sync` or `close`. It affects the files under FAULT_DIRECTORY.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int should_fail(const char* call, int descriptor) {
  const char* fault = getenv("FAULT");
  const char* directory = getenv("FAULT_DIRECTORY");
  if (fault == NULL || directory == NULL || strcmp(fault, call) != 0) return 0;
  char link[64];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 &&
         strncmp(path, directory, strlen(directory)) == 0 &&
         (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

static int outcome(int fails, int real_outcome) {
  if (!fails) return real_outcome;
  errno = ENOSPC;
  return -1;
}

int fdatasync(int descriptor) {
  int (*next)(int) = dlsym(RTLD_NEXT, "fdatasync");
  return outcome(should_fail("sync", descriptor), next(descriptor));
}

int close(int descriptor) {
  int (*next)(int) = dlsym(RTLD_NEXT, "close");
  const int fails = should_fail("close", descriptor);
  return outcome(fails, next(descriptor));
}

int fclose(FILE* stream) {
  int (*next)(FILE*) = dlsym(RTLD_NEXT, "fclose");
  const int fails = should_fail("close", fileno(stream));
  return outcome(fails, next(stream));
}
