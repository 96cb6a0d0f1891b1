// The library in LD_PRELOAD. Launchers and shells load it too, so it links no MPI and does nothing
// until MPI is called. Each function is a jump: to the real library, or to where the interposer
// says.
//
// It exports the PMPI_ names as well. Open MPI's Fortran bindings call those, and so do profiling
// tools: an MPI_ name leads to a tool's wrapper if there is one, and that comes back by the PMPI_
// name. So a tool sees the application's calls, wherever it stands in the order of loading.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "interpose/shim/attaching.hpp"
#include "interpose/shim/narrowing.hpp"
#include "interpose/shim/symbols.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): MPI's names
#define COLLSCOPE_FORMS(blocking, words, nonblocking, more_words, kinds) \
  EACH(blocking, words)                                                  \
  EACH(blocking##_c, words) EACH(nonblocking, more_words) EACH(nonblocking##_c, more_words)
#define COLLSCOPE_PERSISTENT_FORMS(name, words, kinds) EACH(name, words) EACH(name##_c, words)
#define COLLSCOPE_SUMMED_JUMPS COLLSCOPE_MESSAGE_FUNCTIONS(EACH) COLLSCOPE_OTHER_COLLECTIVES(EACH)
#define COLLSCOPE_COMMON_JUMPS                           \
  COLLSCOPE_SUMMED_JUMPS COLLSCOPE_PLAIN_FUNCTIONS(EACH) \
      COLLSCOPE_COUNTED_COLLECTIVES(COLLSCOPE_FORMS)
#define COLLSCOPE_PERSISTENT_JUMPS \
  COLLSCOPE_PERSISTENT_COLLECTIVES(COLLSCOPE_PERSISTENT_FORMS) EACH(Barrier_init, 3)
#define COLLSCOPE_JUMPS COLLSCOPE_COMMON_JUMPS COLLSCOPE_PERSISTENT_JUMPS

namespace collscope::shim {
namespace {

#define EACH(name, words) slot_##name,
enum Slot { COLLSCOPE_JUMPS slot_Init, slot_Init_thread, slot_count };
#undef EACH
#define EACH(name, words) #name,
constexpr std::array<const char*, slot_count> slot_names{COLLSCOPE_JUMPS "Init", "Init_thread"};
#undef EACH

// Where the PMPI_ and the MPI_ name of each function lead. Null until the first call.
std::array<std::atomic<void*>, slot_count> targets;
std::array<std::atomic<void*>, slot_count> entries;

// A program that looks for a function at run time finds ours even if the library lacks it. This
// code is an error in every library, and the one that mpi4py gives for a missing function.
int unavailable() {
  return static_cast<int>(0xaaaaaaaaU);
}

// Open MPI 4 has the persistent collectives only as an extension. Having some under their standard
// names would make a program expect the rest.
void* if_standard(void* function) {
  return library_has("Barrier_init") ? function : reinterpret_cast<void*>(unavailable);
}

void* substitute_for(std::size_t slot);

[[gnu::noinline]] void* look_up(std::size_t slot) {
  void* function = library_function(slot_names[slot]);
  if (function == nullptr) function = substitute_for(slot);
  void* tool = tool_function(slot_names[slot]);
  entries[slot].store(tool != nullptr ? tool : function, std::memory_order_relaxed);
  targets[slot].store(function, std::memory_order_release);
  return function;
}

inline void* target_of(std::size_t slot) {
  void* function = targets[slot].load(std::memory_order_acquire);
  return function != nullptr ? function : look_up(slot);
}

inline void* entry_of(std::size_t slot) {
  void* function = entries[slot].load(std::memory_order_relaxed);
  if (function == nullptr) [[unlikely]] {
    look_up(slot);
    return entries[slot].load(std::memory_order_relaxed);
  }
  return function;
}

// The program asked for a large-count form only because we have one, so a tool sees the int form.
void* substitute_for(std::size_t slot) {
#define AS_CASE(name, words, kinds, is_blocking)                                          \
  if (slot == slot_##name##_c) {                                                          \
    return reinterpret_cast<void*>(+[](WORDS_##words(Word)) {                             \
      return call_narrowed(entry_of(slot_##name), kinds, is_blocking, {WORDS_##words()}); \
    });                                                                                   \
  }
#define AS_CASES(blocking, words, nonblocking, more_words, kinds) \
  AS_CASE(blocking, words, kinds, true) AS_CASE(nonblocking, more_words, kinds, false)
#define AS_PERSISTENT_CASE(name, words, kinds) AS_CASE(name, words, kinds, true)
  COLLSCOPE_COUNTED_COLLECTIVES(AS_CASES)
  COLLSCOPE_PERSISTENT_COLLECTIVES(AS_PERSISTENT_CASE)
  return reinterpret_cast<void*>(unavailable);
}

std::size_t slot_named(const char* name) {
  return std::ranges::find_if(slot_names,
                              [&](const char* it) { return std::strcmp(it, name) == 0; }) -
         slot_names.begin();
}

constexpr Hooks hooks{[](const char* name) {
                        const std::size_t slot = slot_named(name);
                        void* function = target_of(slot);
                        return function != substitute_for(slot) ? function : nullptr;
                      },
                      [](const char* name, void* function) {
                        const std::size_t slot = slot_named(name);
                        if (entries[slot] == targets[slot]) entries[slot] = function;
                        targets[slot] = function;
                      }};

void* start(Slot slot, bool is_profiling_name) {
  target_of(slot);
  if (!is_profiling_name && entries[slot] != targets[slot]) return entries[slot];
  attach_interposer(hooks);
  return target_of(slot);
}

[[gnu::destructor]] void at_exit() {
  explain_missed_start(std::ranges::any_of(targets, [](const auto& it) { return it != nullptr; }));
}

}  // namespace

#define DEFINE_AS(symbol, words, target)                                            \
  extern "C" [[gnu::visibility("default")]] int symbol(WORDS_##words(Word)) {       \
    return reinterpret_cast<int (*)(WORDS_##words(Word))>(target)(WORDS_##words()); \
  }
#define EACH(name, words)                             \
  DEFINE_AS(MPI_##name, words, entry_of(slot_##name)) \
  DEFINE_AS(PMPI_##name, words, target_of(slot_##name))
COLLSCOPE_COMMON_JUMPS
#undef EACH
#define EACH(name, words)                                          \
  DEFINE_AS(MPI_##name, words, if_standard(entry_of(slot_##name))) \
  DEFINE_AS(PMPI_##name, words, if_standard(target_of(slot_##name)))
COLLSCOPE_PERSISTENT_JUMPS
#undef EACH
#define AS_EXTENSION(name, words, kinds)               \
  DEFINE_AS(MPIX_##name, words, entry_of(slot_##name)) \
  DEFINE_AS(PMPIX_##name, words, target_of(slot_##name))
COLLSCOPE_PERSISTENT_COLLECTIVES(AS_EXTENSION)
AS_EXTENSION(Barrier_init, 3, "")
DEFINE_AS(MPI_Init, 2, start(slot_Init, false))
DEFINE_AS(PMPI_Init, 2, start(slot_Init, true))
DEFINE_AS(MPI_Init_thread, 4, start(slot_Init_thread, false))
DEFINE_AS(PMPI_Init_thread, 4, start(slot_Init_thread, true))

// AddressSanitizer refuses to start behind a preloaded library, which might replace malloc. This
// one does not. `collscope exec` says so in ASAN_OPTIONS too, but a job script may set that anew.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return asan_option;
}

}  // namespace collscope::shim
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
