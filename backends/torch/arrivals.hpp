// Where the ranks of a host meet before each call.
//
// The protocol of `shm/*` spins, and trusts that every rank comes. A rank of a PyTorch job may come
// minutes later, or never. So ranks first wait here, where they sleep, and where they can see who
// is missing and whether it still lives. Each holds a lock on its byte of the region's file, which
// the kernel drops when the process ends, and which a forked child does not inherit.
#pragma once

#include <atomic>
#include <functional>

#include "shm/region.hpp"
#include "shm/waiter.hpp"

namespace collscope::torch {

class Arrivals {
 public:
  /// Collective among the ranks of a host. Throws Unsupported on all of them.
  explicit Arrivals(measure::Team& host_team);

  /// Waits until all have arrived, and returns the sum of their shares. After `spin_ns` it sleeps,
  /// and calls `check` now and then, which may throw.
  std::uint64_t arrive(std::uint64_t share, std::int64_t spin_ns,
                       const std::function<void()>& check);
  /// From here on, no other rank needs this one for the present call.
  void leave() { seats_[rank_].finished.store(calls_, std::memory_order_release); }

  /// Tells the others that this rank has given the group up, and why. The first reason stays.
  void give_up(const std::string& reason);
  std::optional<std::string> given_up() const;

  /// These number the ranks within the host.
  std::vector<int> absent() const;
  /// Those that have gone before they finished the present call.
  std::vector<int> dead() const;

 private:
  struct alignas(4096) Seat {
    std::atomic<std::uint64_t> arrived;
    std::atomic<std::uint64_t> finished;
    /// No rank is more than one call ahead of another.
    std::array<std::uint64_t, 2> shares;
    std::uint64_t process;
    /// The rest is used only in the first seat.
    alignas(128) std::atomic<std::uint32_t> arrivals;
    std::atomic<std::uint32_t> sleepers;
    alignas(128) std::atomic<int> reasons_offered;
    std::atomic<bool> has_reason;
    std::array<char, 1024> reason;
  };

  shm::ShmRegion region_;
  Seat* seats_;
  int rank_;
  int size_;
  std::uint64_t calls_ = 0;
  shm::Waiter waiter_{{}};
};

}  // namespace collscope::torch
