// What became of the application's calls, and the report on it.
#pragma once

#include <deque>

#include "measure/team.hpp"
#include "mpi/interposer/live_rules.hpp"

namespace collscope::interposer {

/// Why a call went to the library.
enum class Cause : std::uint8_t {
  other_ranks,
  other_nodes,
  other_size,
  intercommunicator,
  other_job,
  no_kernel,
  other_bits,
  unsupported,
  many_communicators,
  not_set_up,
  arguments,
  ranks_differ,
};

class CallTally {
 public:
  /// Without `counts_calls`, it only notes what has happened at all, which costs no shared write.
  explicit CallTally(bool counts_calls) : counts_calls_(counts_calls) {}

  void add_replaced(LiveRule& live) const { add(live.replaced); }
  /// `example` is the number of ranks, nodes or bytes that no rule is for.
  void add_passed(Function function, Cause cause, Count example = 0) {
    Passed& passed = passed_[function.index()][static_cast<std::size_t>(cause)];
    if (add(passed.calls)) passed.example.store(example, std::memory_order_relaxed);
  }

  /// Collective. Rank 0 prints the report if calls were counted, or if none was replaced.
  void report(measure::Team& team, const std::deque<LiveRule>& rules) const;

 private:
  static constexpr std::size_t causes = static_cast<std::size_t>(Cause::ranks_differ) + 1;
  struct Passed {
    std::atomic<Count> calls;
    std::atomic<Count> example;
  };

  // True the first time.
  bool add(std::atomic<Count>& calls) const {
    if (!counts_calls_ && calls.load(std::memory_order_relaxed) != 0) return false;
    return calls.fetch_add(1) == 0;
  }

  bool counts_calls_;
  std::array<std::array<Passed, causes>, Function::count> passed_{};
};

}  // namespace collscope::interposer
