// Makes the file system behave as a network's can. With NO_LOCKS=refused, flock fails, and with
// NO_LOCKS=local it grants every request, as if each process were on a node of its own. A file of a
// launch that a process has once failed to open stays missing for it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int flock(int descriptor, int operation) {
  (void)descriptor;
  (void)operation;
  const char* mode = getenv("NO_LOCKS");
  if (mode != NULL && strcmp(mode, "local") == 0) return 0;
  errno = ENOSYS;
  return -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int open(const char* path, int flags, ...) {
  enum { most_missed = 64 };
  static char* missed[most_missed];
  static int count = 0;
  va_list rest;
  va_start(rest, flags);
  const int mode = (flags & (O_CREAT | O_TMPFILE)) != 0 ? va_arg(rest, int) : 0;
  va_end(rest);
  for (int i = 0; i < count && (flags & O_CREAT) == 0; ++i) {
    if (strcmp(missed[i], path) != 0) continue;
    errno = ENOENT;
    return -1;
  }
  int (*next)(const char*, int, ...) = NULL;
  *(void**)&next = dlsym(RTLD_NEXT, "open");
  const int descriptor = next(path, flags, mode);
  if (descriptor < 0 && errno == ENOENT && strstr(path, "/launches/") != NULL &&
      count < most_missed) {
    missed[count++] = strdup(path);
    errno = ENOENT;
  }
  return descriptor;
}
