// Keeps the library in LD_PRELOAD for the programs that this process starts. Job scripts set that
// variable anew, or unset it, and the ranks behind them would run untuned with nothing in them to
// say so. The library goes wherever collscope's own variables go.
//
// These functions may be called after vfork, so they use only the stack.
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "interpose/shim/hooks.hpp"

namespace collscope::shim {
namespace {

using Strings = char* const*;

constexpr const char* preload_variable = "LD_PRELOAD";

// The C library's function, or that of another preloaded library.
template <class Function>
class NextFunction {
 public:
  constexpr explicit NextFunction(const char* name) : name_(name) {}

  Function* get() {
    if (address_ == nullptr) address_ = dlsym(RTLD_NEXT, name_);
    return reinterpret_cast<Function*>(address_.load());
  }

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

using Exec = int(const char*, Strings, Strings);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  Strings, Strings);
constinit NextFunction<Exec> next_execve("execve");
constinit NextFunction<Exec> next_execvpe("execvpe");
constinit NextFunction<Spawn> next_posix_spawn("posix_spawn");
constinit NextFunction<Spawn> next_posix_spawnp("posix_spawnp");
const char* own_path = nullptr;

// After a fork, another thread may have left the loader's lock taken.
[[gnu::constructor]] void look_up_early() {
  next_execve.get();
  next_execvpe.get();
  next_posix_spawn.get();
  next_posix_spawnp.get();
  Dl_info self{};
  dladdr(static_cast<const void*>(&own_path), &self);
  own_path = self.dli_fname;
}

// Null if the `NAME=value` is of another variable.
const char* value_of(const char* name, const char* assignment) {
  const std::size_t length = std::strlen(name);
  const bool is_it = std::strncmp(assignment, name, length) == 0 && assignment[length] == '=';
  return is_it ? assignment + length + 1 : nullptr;
}

template <class Start>
int start_preloaded(Strings environment, Start start) {
  const char* theirs = "";
  bool is_wanted = false;
  std::size_t count = 0;
  for (; environment != nullptr && environment[count] != nullptr; ++count) {
    if (const char* list = value_of(preload_variable, environment[count])) theirs = list;
    is_wanted = is_wanted || value_of(tuning_variable, environment[count]) != nullptr ||
                value_of(record_variable, environment[count]) != nullptr;
  }
  if (!is_wanted || own_path == nullptr || std::strstr(theirs, shim_file) != nullptr)
    return start(environment);

  auto* assignment = static_cast<char*>(alloca(std::strlen(preload_variable) + std::strlen(theirs) +
                                               std::strlen(own_path) + sizeof("=:")));
  char* end = assignment;
  for (const char* part : {preload_variable, "=", theirs, *theirs != 0 ? ":" : "", own_path})
    end = stpcpy(end, part);
  auto** extended = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (value_of(preload_variable, environment[i]) == nullptr) extended[kept++] = environment[i];
  }
  extended[kept] = assignment;
  extended[kept + 1] = nullptr;
  return start(extended);
}

int exec_by(NextFunction<Exec>& next, const char* file, Strings words, Strings environment) {
  return start_preloaded(environment, [&](Strings it) { return next.get()(file, words, it); });
}

}  // namespace
}  // namespace collscope::shim

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's declarations
#pragma GCC visibility push(default)
extern "C" {

using namespace collscope::shim;

int execve(const char* file, Strings words, Strings environment) noexcept {
  return exec_by(next_execve, file, words, environment);
}

int execvpe(const char* file, Strings words, Strings environment) noexcept {
  return exec_by(next_execvpe, file, words, environment);
}

int execv(const char* file, Strings words) noexcept {
  return exec_by(next_execve, file, words, environ);
}

int execvp(const char* file, Strings words) noexcept {
  return exec_by(next_execvpe, file, words, environ);
}

int posix_spawn(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, Strings words, Strings environment) {
  return start_preloaded(environment, [&](Strings it) {
    return next_posix_spawn.get()(child, file, actions, attributes, words, it);
  });
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Strings words, Strings environment) {
  return start_preloaded(environment, [&](Strings it) {
    return next_posix_spawnp.get()(child, file, actions, attributes, words, it);
  });
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
