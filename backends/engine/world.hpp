// What the preload library knows of the application's ranks, once MPI has started.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "mpi/mpi_team.hpp"
#include "preload/hooks.hpp"

namespace collscope {

struct AppWorld {
  /// On a communicator of its own, and by point-to-point calls only.
  MpiTeam team;
  /// Set once the ranks are known to agree about the library's collectives, which finding it uses.
  std::optional<Placement> placement{};

  /// The ranks in MPI_COMM_WORLD of an intracommunicator's; empty if any is from another job.
  static std::vector<int> members_of(MPI_Comm comm);
  Placement placement_of(const std::vector<int>& members) const {
    return placement.value().among(members);
  }
};

/// To standard error, marked as ours among the application's output.
void tell_user(const std::string& text);

/// Puts `replacement` in the way of a function, and keeps the next in line.
template <class Function>
void intercept(const Hooks& hooks, const char* name, Function*& next, Function* replacement) {
  next = reinterpret_cast<Function*>(hooks.target(name));
  if (next != nullptr) hooks.route(name, reinterpret_cast<void*>(replacement));
}

/// Gives each communicator a State, which goes with it and is not copied to duplicates. There may
/// be only one for each State.
template <class State>
class PerCommunicator {
 public:
  PerCommunicator() { MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key_, nullptr); }

  /// `make` gives a new State. MPI lets only one thread at a time call collectives on `comm`.
  template <class Make>
  State& of(MPI_Comm comm, Make make) {
    Recent& recent = recents[(std::hash<MPI_Comm>{}(comm)*0x9e3779b97f4a7c15ULL) >> 60U];
    const std::uint64_t generation = generations.load(std::memory_order_acquire);
    if (recent.comm != comm || recent.generation != generation) [[unlikely]] {
      State* state = nullptr;
      int is_known = 0;
      MPI_Comm_get_attr(comm, key_, &state, &is_known);
      if (is_known == 0) MPI_Comm_set_attr(comm, key_, state = make().release());
      recent = {comm, generation, state};
    }
    return *recent.state;
  }

 private:
  // Asking MPI takes longer than a call that passes through may. Handles are reused, so every
  // communicator that is freed outdates all of these.
  struct Recent {
    MPI_Comm comm;
    std::uint64_t generation;
    State* state;
  };

  static int forget(MPI_Comm /*comm*/, int /*key*/, void* state, void* /*extra*/) {
    ++generations;
    delete static_cast<State*>(state);
    return MPI_SUCCESS;
  }

  static inline thread_local std::array<Recent, 16> recents{};
  static inline std::atomic<std::uint64_t> generations{1};
  int key_ = MPI_KEYVAL_INVALID;
};

}  // namespace collscope
