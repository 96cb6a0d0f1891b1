// What is left of a plan, given what its run has committed.
#pragma once

#include "plan/plan.hpp"
#include "results/history.hpp"

namespace collscope::driver {

class PendingWork {
 public:
  /// Both must outlive it; the history may grow.
  PendingWork(const plan::Plan& plan, const results::History& history)
      : plan_(plan), history_(history) {}

  /// The cases of a batch that lack a round; or, for the untimed pass, an observation.
  std::vector<int> lacking(const plan::Batch& batch, int round) const;
  /// The forecast for what is left of a batch.
  struct Remainder {
    Count launches = 0;
    /// Each case counts once for every launch that it lacks.
    Count case_launches = 0;
    double time_ns = 0;
  };
  Remainder remainder(const plan::Batch& batch, const Method& method) const;

  /// The cases that have never been measured, of algorithms that have hung on two other cases.
  std::set<int> suspects() const;
  /// The library's algorithms that crashed or hung in a batch's launches, as in LaunchOrder.
  std::vector<std::string> dangerous_algorithms(const plan::Batch& batch) const;

 private:
  const plan::Plan& plan_;
  const results::History& history_;
};

/// The time for each case that lets the remainder fit into `left_ns`, or 0 if the method's own
/// does. `least` is the remainder if every case takes the fewest samples.
std::int64_t share_of_budget_ns(double left_ns, const PendingWork::Remainder& least,
                                const Method& method);

}  // namespace collscope::driver
