// The wall time that a tuning may take, of which each stage may use a share.
#pragma once

#include <algorithm>
#include <chrono>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/units.hpp"

namespace collscope::tune {

class Budget {
 public:
  /// It starts now. 0 stands for no limit.
  explicit Budget(std::int64_t total_ns) : total_ns_(total_ns) {}

  bool has_spent(double share) const { return total_ns_ != 0 && left_ns(share) <= 0; }

  /// What is left of a share, as an experiment's budget.
  std::int64_t limit_ns(double share) const {
    return total_ns_ == 0 ? 0 : std::max<std::int64_t>(left_ns(share), 1);
  }

  /// Throws MachineError once all is spent.
  void require_rest() const {
    if (!has_spent(1)) return;
    throw MachineError(fmt::format("the budget of {} is spent before the rules are confirmed",
                                   support::format_time(static_cast<double>(total_ns_))));
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::int64_t left_ns(double share) const {
    return static_cast<std::int64_t>(share * static_cast<double>(total_ns_)) -
           std::chrono::nanoseconds(Clock::now() - start_).count();
  }

  std::int64_t total_ns_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace collscope::tune
