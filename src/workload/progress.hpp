// How far one rank has come in its script. A rank computes and communicates at the same time, and
// makes its calls one after another, as on one stream of a GPU.
#pragma once

#include <functional>
#include <map>

#include "workload/script.hpp"

namespace collscope {

struct KindCost {
  Count calls = 0;
  /// From the rank's start of each call to its end, so with the wait for other ranks.
  std::int64_t time_ns = 0;
  /// In which the computation stood still for it.
  std::int64_t exposed_ns = 0;
};

struct RankCosts {
  std::int64_t total_ns = 0;
  std::map<int, KindCost> by_kind{};
};

class RankProgress {
 public:
  explicit RankProgress(const std::vector<ReplayEvent>& cues)
      : cues_(cues), ends_ns_(cues.size()) {}

  struct Due {
    int kind;
    std::int64_t start_ns;
  };
  /// The next call, and when it may start; nothing at the end.
  std::optional<Due> next();
  void end_call(std::int64_t end_ns);
  const RankCosts& costs() const { return costs_; }

 private:
  void wait_for(int cue);

  const std::vector<ReplayEvent>& cues_;
  std::vector<std::int64_t> ends_ns_;
  std::size_t position_ = 0;
  int last_call_ = -1;
  std::int64_t stream_free_ns_ = 0;
  RankCosts costs_;
};

/// With a given time for each kind, which starts once all of its group are there. Throws InputError
/// if the ranks would wait for each other for ever.
std::vector<RankCosts> add_up(const Script& script, const std::vector<double>& times_ns);

}  // namespace collscope
