// How far one rank has come in its script. A rank computes and communicates at the same time, and
// makes its calls one after another, as on one stream of a GPU.
#pragma once

#include <functional>
#include <map>

#include "workload/script.hpp"

namespace collscope::workload {

struct KindCost {
  Count calls = 0;
  /// The time from this rank's start of each call to its end, including the wait for other ranks.
  std::int64_t time_ns = 0;
  /// The time for which computation was blocked on these calls.
  std::int64_t exposed_ns = 0;
};

struct RankCosts {
  std::int64_t total_ns = 0;
  std::map<int, KindCost> by_kind{};
};

class RankProgress {
 public:
  explicit RankProgress(const std::vector<ReplayEvent>& events)
      : events_(events), ends_ns_(events.size()) {}

  struct Due {
    int kind;
    std::int64_t start_ns;
  };
  /// The next call, and when it may start; nothing at the end.
  std::optional<Due> next();
  void end_call(std::int64_t end_ns);
  const RankCosts& costs() const { return costs_; }

 private:
  void wait_for(int position);

  const std::vector<ReplayEvent>& events_;
  std::vector<std::int64_t> ends_ns_;
  std::size_t position_ = 0;
  int last_call_ = -1;
  std::int64_t stream_free_ns_ = 0;
  RankCosts costs_;
};

/// Predicts each rank's costs from a given time for each kind of call. A call starts once its whole
/// group has arrived. Throws InputError if the ranks would deadlock.
std::vector<RankCosts> predict_costs(const Script& script, const std::vector<double>& times_ns);

}  // namespace collscope::workload
