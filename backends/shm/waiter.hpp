// Waiting for another rank's store.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace collscope::shm {

inline constexpr std::int64_t cache_line_bytes = 64;

class Waiter {
 public:
  /// `idle` is called now and then in a long wait. MPI needs that, or a message that this rank
  /// has yet to push could keep the awaited rank from ever arriving.
  explicit Waiter(std::function<void()> idle) : idle_(std::move(idle)) {}

  /// Spins, and then yields, until `counter` is at least `value`. Returns the value that it
  /// acquired. Meanwhile it keeps prefetching `wanted`.
  std::uint64_t until(const std::atomic<std::uint64_t>& counter, std::uint64_t value,
                      const std::byte* wanted = nullptr, std::int64_t wanted_bytes = 0) {
    for (;;) {
      for (int spin = spins_; spin > 0; --spin) {
        for (std::int64_t at = 0; at < wanted_bytes; at += cache_line_bytes)
          __builtin_prefetch(wanted + at);
        const std::uint64_t seen = counter.load(std::memory_order_acquire);
        if (seen >= value) return seen;
        relax();
      }
      yield();
    }
  }

  /// Waits in the same way until `holds` returns true.
  template <class Condition>
  void until(Condition holds) {
    for (;; yield()) {
      for (int spin = spins_; spin > 0; --spin) {
        if (holds()) return;
        relax();
      }
    }
  }

  /// Waits in the same way until `word` is `value`, and then returns true. Returns false once
  /// `gives_up` holds, which is asked only between runs of spins.
  template <class GivesUp>
  bool until_equal(const std::atomic<std::uint64_t>& word, std::uint64_t value,
                   const std::byte* wanted, std::int64_t wanted_bytes, GivesUp gives_up) {
    for (;;) {
      for (int spin = spins_; spin > 0; --spin) {
        for (std::int64_t at = 0; at < wanted_bytes; at += cache_line_bytes)
          __builtin_prefetch(wanted + at);
        if (word.load(std::memory_order_acquire) == value) return true;
        relax();
      }
      if (gives_up()) return false;
      yield();
    }
  }

 private:
  static constexpr int most_spins = 1024;

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");  // `yield` does nothing on cores without threads
#endif
  }
  void yield();

  std::function<void()> idle_;
  int spins_ = most_spins;
  unsigned yields_ = 0;
};

}  // namespace collscope::shm
