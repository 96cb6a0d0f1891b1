// The library in LD_PRELOAD. Launchers and shells load it too, so it links no MPI and does nothing
// until MPI is called. Each function is a jump: to the real library, or to where the engine says.
//
// It exports the PMPI_ names as well, because Open MPI's Fortran bindings call those. Arguments are
// all integers or pointers, which take a whole register or stack slot each on x86-64, AArch64 and
// POWER, so words of one type stand in for any library's types.
#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "preload/hooks.hpp"

// clang-format off
#define COLLSCOPE_FUNCTIONS(X) \
  X(Finalize, 0) X(Barrier, 1) X(Ibarrier, 2) X(Bcast, 5) X(Ibcast, 6) \
  X(Allreduce, 6) X(Iallreduce, 7) X(Reduce, 7) X(Ireduce, 8) X(Scan, 6) X(Iscan, 7) \
  X(Exscan, 6) X(Iexscan, 7) X(Reduce_scatter, 6) X(Ireduce_scatter, 7) \
  X(Reduce_scatter_block, 6) X(Ireduce_scatter_block, 7) X(Allgather, 7) X(Iallgather, 8) \
  X(Alltoall, 7) X(Ialltoall, 8) X(Gather, 8) X(Igather, 9) X(Scatter, 8) X(Iscatter, 9) \
  X(Allgatherv, 8) X(Iallgatherv, 9) X(Alltoallv, 9) X(Ialltoallv, 10) X(Gatherv, 9) \
  X(Igatherv, 10) X(Scatterv, 9) X(Iscatterv, 10) X(Wait, 2) X(Waitall, 3) X(Waitany, 4) \
  X(Waitsome, 5) X(Test, 3) X(Testall, 4) X(Testany, 5) X(Testsome, 5)

#define WORDS_0(T)
#define WORDS_1(T) T a
#define WORDS_2(T) WORDS_1(T), T b
#define WORDS_3(T) WORDS_2(T), T c
#define WORDS_4(T) WORDS_3(T), T d
#define WORDS_5(T) WORDS_4(T), T e
#define WORDS_6(T) WORDS_5(T), T f
#define WORDS_7(T) WORDS_6(T), T g
#define WORDS_8(T) WORDS_7(T), T h
#define WORDS_9(T) WORDS_8(T), T i
#define WORDS_10(T) WORDS_9(T), T j
// clang-format on

namespace {

using Word = std::uintptr_t;

#define AS_ENUMERATOR(name, words) slot_##name,
enum Slot { COLLSCOPE_FUNCTIONS(AS_ENUMERATOR) slot_Init, slot_Init_thread, slot_count };
#define AS_TEXT(name, words) #name,
constexpr std::array<const char*, slot_count> slot_names{COLLSCOPE_FUNCTIONS(AS_TEXT) "Init",
                                                         "Init_thread"};
std::array<std::atomic<void*>, slot_count> targets;

// Python loads MPI out of sight of other libraries. This brings it into view, for the engine too.
void expose_library() {
  using Path = std::array<char, 4096>;
  Path found{};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
        const char* file = std::strrchr(object->dlpi_name, '/');
        for (const char* stem : {"/libmpi.", "/libmpich.", "/libmpi_cray.", "/libmpi_gnu"}) {
          if (file == nullptr || std::strncmp(file, stem, std::strlen(stem)) != 0) continue;
          return std::snprintf(static_cast<Path*>(result)->data(), sizeof(Path), "%s",
                               object->dlpi_name);
        }
        return 0;
      },
      &found);
  if (found[0] != 0) dlopen(found.data(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

// Serial stand-ins for MPI have no PMPI_ names.
[[gnu::noinline]] void* look_up(std::size_t slot) {
  std::array<char, 64> name{};
  std::snprintf(name.data(), name.size(), "PMPI_%s", slot_names[slot]);
  if (dlsym(RTLD_NEXT, name.data()) == nullptr) expose_library();
  void* function = dlsym(RTLD_NEXT, name.data());
  if (function == nullptr) function = dlsym(RTLD_NEXT, name.data() + 1);
  targets[slot].store(function, std::memory_order_relaxed);
  return function;
}

inline void* target_of(std::size_t slot) {
  void* function = targets[slot].load(std::memory_order_relaxed);
  return function != nullptr ? function : look_up(slot);
}

std::size_t slot_named(const char* name) {
  return std::ranges::find_if(slot_names,
                              [&](const char* it) { return std::strcmp(it, name) == 0; }) -
         slot_names.begin();
}

// Engines are not linked to their libraries, so trying the wrong one loads no second MPI.
bool attach_engine() {
  static constexpr collscope::Hooks hooks{
      [](const char* name) { return target_of(slot_named(name)); },
      [](const char* name, void* function) { targets[slot_named(name)] = function; }};
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&look_up), &self);
  std::array<char, 4096> pattern{};
  std::snprintf(pattern.data(), pattern.size(), "%.*s-*.so",
                static_cast<int>(std::strlen(self.dli_fname) - std::strlen(".so")), self.dli_fname);
  glob_t engines{};
  glob(pattern.data(), 0, nullptr, &engines);
  bool is_attached = false;
  for (std::size_t i = 0; i < engines.gl_pathc && !is_attached; ++i) {
    void* engine = dlopen(engines.gl_pathv[i], RTLD_LAZY);
    void* attach = engine != nullptr ? dlsym(engine, collscope::attach_symbol) : nullptr;
    is_attached = attach != nullptr && reinterpret_cast<collscope::Attach>(attach)(hooks);
  }
  globfree(&engines);
  return is_attached;
}

void* start(Slot slot) {
  static std::atomic_flag has_started;
  target_of(slot);
  if (has_started.test_and_set() || attach_engine()) return target_of(slot);
  const auto is_later_rank = [](const char* variable) {
    const char* rank = std::getenv(variable);
    return rank != nullptr && std::strcmp(rank, "0") != 0;
  };
  if (std::ranges::none_of(std::array{"PMIX_RANK", "PMI_RANK", "PALS_RANKID"}, is_later_rank)) {
    std::fputs(
        "collscope: warning: collscope was not built with this program's MPI library, which keeps "
        "its defaults; rebuild collscope with it\n",
        stderr);
  }
  return target_of(slot);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): MPI's names
#define DEFINE_AS(symbol, words, target)                                            \
  extern "C" [[gnu::visibility("default")]] int symbol(WORDS_##words(Word)) {       \
    return reinterpret_cast<int (*)(WORDS_##words(Word))>(target)(WORDS_##words()); \
  }
#define DEFINE_BOTH(name, words, target) \
  DEFINE_AS(MPI_##name, words, target) DEFINE_AS(PMPI_##name, words, target)
#define AS_JUMP(name, words) DEFINE_BOTH(name, words, target_of(slot_##name))

COLLSCOPE_FUNCTIONS(AS_JUMP)
DEFINE_BOTH(Init, 2, start(slot_Init))
DEFINE_BOTH(Init_thread, 4, start(slot_Init_thread))
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
