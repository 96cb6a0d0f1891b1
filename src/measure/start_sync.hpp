// What happens before each sample: caches are emptied, and the ranks start together or as skewed.
#pragma once

#include <functional>

#include "measure/global_clock.hpp"
#include "model/method.hpp"

namespace collscope::measure {

class StartSync {
 public:
  /// Starts with a barrier, which this rank leaves late by `delay_ns`.
  explicit StartSync(Team& team, std::int64_t delay_ns = 0) : team_(team), delay_ns_(delay_ns) {}
  /// `clock` is needed for `window`. `evict` may be empty.
  StartSync(Team& team, const Method& method, GlobalClock* clock, std::function<void()> evict);

  /// Each rank starts as soon as it is ready.
  static StartSync without_barrier(Team& team) {
    StartSync start(team);
    start.has_barrier_ = false;
    return start;
  }

  Team& team() const { return team_; }
  /// Null unless the sync is `window`.
  GlobalClock* window_clock() const { return clock_; }

  /// Whether a sample is the mean of the ranks' times, and not the slowest.
  bool averages_ranks() const { return averages_ranks_; }

  /// Blocks until this rank is to enter the call. Returns the agreed start time on this rank's
  /// clock, or 0 if none was agreed. Collective.
  std::int64_t await_start() {
    if (evict_) evict_();
    if (clock_ != nullptr && !team_.is_simulated()) return await_agreed_start();
    if (has_barrier_) team_.barrier();
    if (delay_ns_ > 0) team_.wait_until(team_.now_ns() + delay_ns_);
    return 0;
  }

 private:
  std::int64_t await_agreed_start();

  Team& team_;
  GlobalClock* clock_ = nullptr;
  std::function<void()> evict_;
  std::int64_t delay_ns_ = 0;
  bool has_barrier_ = true;
  bool averages_ranks_ = false;
  // How long the last agreement took to reach this rank, and what is usual for the slowest.
  std::int64_t agreement_ns_ = 0;
  std::int64_t usual_agreement_ns_ = 0;
};

}  // namespace collscope::measure
