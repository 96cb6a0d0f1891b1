// State that goes with each of the application's communicators.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "mpi/interposer/world.hpp"

namespace collscope::interposer {

/// Gives each communicator a State, which is not copied to duplicates. `State::on_free` is called
/// once the communicator is being freed, possibly twice.
///
/// The application's delete callbacks may still call collectives then, before or after ours has
/// run, and MPI's attributes cannot be read or set at that time. So a State lives in a map of our
/// own until MPI_Comm_free returns, and an attribute only tells us of the deletion.
template <class State>
class PerCommunicator {
 public:
  using Make = std::function<std::shared_ptr<State>(MPI_Comm)>;

  static void start(const shim::Hooks& hooks, Make make) {
    make_state = std::move(make);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &key, nullptr);
    intercept(
        hooks, "Comm_free", next_free, +[](MPI_Comm* comm) { return free_by(next_free, comm); });
    intercept(
        hooks, "Comm_disconnect", next_disconnect,
        +[](MPI_Comm* comm) { return free_by(next_disconnect, comm); });
  }

  /// Null for an invalid handle. MPI lets only one thread at a time call collectives on `comm`.
  static State* of(MPI_Comm comm) {
    Recent& recent = recents[(std::hash<MPI_Comm>{}(comm)*0x9e3779b97f4a7c15ULL) >> 60U];
    const std::uint64_t generation = generations.load(std::memory_order_acquire);
    if (recent.comm == comm && recent.generation == generation) [[likely]] {
      return recent.state;
    }
    const Entry entry = find(comm);
    if (!entry.is_deleted) recent = {comm, generation, entry.state.get()};
    return entry.state.get();
  }

 private:
  struct Entry {
    std::shared_ptr<State> state{};
    bool is_deleted = false;
  };
  // The map takes longer than a call that passes through may. Handles are reused, so every
  // communicator that is freed outdates all of these.
  struct Recent {
    MPI_Comm comm;
    std::uint64_t generation;
    State* state;
  };
  // The calls of MPI_Comm_free that this thread is in. Callbacks nest them.
  struct Freeing {
    MPI_Comm comm;
    std::shared_ptr<State> state;
    const Freeing* outer;
  };

  // MPICH deletes a communicator only when its last request ends, which may be long after
  // MPI_Comm_free. This name then tells it from a new communicator with the same handle.
  static constexpr const char* freed_name = "collscope: freed";

  static const Freeing* freeing_of(MPI_Comm comm) {
    const Freeing* call = freeing;
    while (call != nullptr && call->comm != comm) call = call->outer;
    return call;
  }

  // MPI is never called under the mutex, since it holds a lock of its own around callbacks.
  static Entry stored(MPI_Comm comm) {
    const std::lock_guard lock(mutex);
    const auto found = entries.find(comm);
    return found != entries.end() ? found->second : Entry{};
  }

  [[gnu::noinline]] static Entry find(MPI_Comm comm) {
    if (const Freeing* call = freeing_of(comm)) return {call->state, true};
    Entry entry = stored(comm);
    if (entry.state && !entry.is_deleted) return entry;
    std::array<char, MPI_MAX_OBJECT_NAME> name{};
    int length = 0;
    if (comm == MPI_COMM_NULL || MPI_Comm_get_name(comm, name.data(), &length) != MPI_SUCCESS)
      return {nullptr, true};
    if (entry.state && std::string_view(name.data()) == freed_name) return entry;
    Entry made{make_state(comm)};
    if (comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF) MPI_Comm_set_attr(comm, key, nullptr);
    const std::lock_guard lock(mutex);
    entries.insert_or_assign(comm, made);
    return made;
  }

  static int free_by(int (*next)(MPI_Comm*), MPI_Comm* comm) noexcept {
    if (comm == nullptr || *comm == MPI_COMM_WORLD || *comm == MPI_COMM_SELF) return next(comm);
    const Freeing call{*comm, find(*comm).state, freeing};
    if (!call.state) return next(comm);
    call.state->on_free();
    freeing = &call;
    const int code = next(comm);
    freeing = call.outer;
    const std::lock_guard lock(mutex);
    const auto found = entries.find(call.comm);
    if (found != entries.end() && found->second.state == call.state && found->second.is_deleted)
      entries.erase(found);
    return code;
  }

  static int note_deletion(MPI_Comm comm, int /*key*/, void* /*value*/, void* /*extra*/) noexcept {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    const Entry entry = stored(comm);
    if (entry.state && freeing_of(comm) == nullptr && has_ended == 0) {
      MPI_Comm_set_name(comm, freed_name);
      entry.state->on_free();
    }
    const std::lock_guard lock(mutex);
    entries.insert_or_assign(comm, Entry{entry.state, true});
    ++generations;
    return MPI_SUCCESS;
  }

  static inline Make make_state;
  static inline int key = MPI_KEYVAL_INVALID;
  static inline decltype(MPI_Comm_free)* next_free = nullptr;
  static inline decltype(MPI_Comm_disconnect)* next_disconnect = nullptr;
  static inline std::mutex mutex;
  static inline std::unordered_map<MPI_Comm, Entry> entries;
  static inline std::atomic<std::uint64_t> generations{1};
  static inline thread_local std::array<Recent, 16> recents{};
  static inline thread_local const Freeing* freeing = nullptr;
};

}  // namespace collscope::interposer
