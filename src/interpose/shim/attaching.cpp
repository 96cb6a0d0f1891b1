#include "interpose/shim/attaching.hpp"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "interpose/shim/symbols.hpp"

namespace collscope::shim {
namespace {

std::atomic_flag has_seen_start;

bool is_first_rank() {
  return std::ranges::none_of(std::array{"PMIX_RANK", "PMI_RANK", "PALS_RANKID"},
                              [](const char* variable) {
                                const char* rank = std::getenv(variable);
                                return rank != nullptr && std::strcmp(rank, "0") != 0;
                              });
}

void warn(const char* cause, const char* detail) {
  if (!is_first_rank()) return;
  std::fprintf(
      stderr,
      "collscope: warning: the library keeps its defaults and nothing is recorded, because %s%s\n",
      cause, detail);
}

}  // namespace

// Interposers are not linked to their libraries, so trying the wrong one loads no second MPI. It
// may fail to load for want of that library's symbols, which is no news to the user.
void attach_interposer(const Hooks& hooks) {
  if (has_seen_start.test_and_set()) return;
  Dl_info self{};
  dladdr(&has_seen_start, &self);
  std::array<char, 4096> pattern{};
  std::snprintf(pattern.data(), pattern.size(), "%.*s-*.so",
                static_cast<int>(std::strlen(self.dli_fname) - std::strlen(".so")), self.dli_fname);
  glob_t interposers{};
  glob(pattern.data(), 0, nullptr, &interposers);
  bool is_attached = false;
  std::array<char, 4096> failure{};
  for (std::size_t i = 0; i < interposers.gl_pathc && !is_attached; ++i) {
    void* interposer = dlopen(interposers.gl_pathv[i], RTLD_LAZY);
    void* attach = interposer != nullptr ? dlsym(interposer, attach_symbol) : nullptr;
    const char* error = attach == nullptr ? dlerror() : nullptr;
    if (error != nullptr && std::strstr(error, "undefined symbol: ompi_") == nullptr)
      std::snprintf(failure.data(), failure.size(), "%s", error);
    is_attached = attach != nullptr && reinterpret_cast<Attach>(attach)(hooks);
  }
  globfree(&interposers);
  if (is_attached) return;
  if (failure[0] != 0) return warn("a part of collscope does not load: ", failure.data());
  warn("collscope was not built with this program's MPI library or its binary interface",
       "; rebuild collscope with it");
}

void explain_missed_start(bool was_called) {
  if (has_seen_start.test() ||
      (std::getenv(tuning_variable) == nullptr && std::getenv(record_variable) == nullptr)) {
    return;
  }
  int has_started = 0;
  if (void* initialized = library_function("Initialized"))
    reinterpret_cast<int (*)(int*)>(initialized)(&has_started);
  if (has_started != 0) {
    warn("the program's MPI_Init went past the preload library",
         ", as it does through a dlopen handle; link the program with MPI");
  } else if (was_called) {
    warn("the program uses MPI sessions and never calls MPI_Init",
         ", where the ranks agree on a tuning; call MPI_Init as well");
  }
}

}  // namespace collscope::shim
