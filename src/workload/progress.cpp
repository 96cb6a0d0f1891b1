#include "workload/progress.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <collscope/error.hpp>
#include <fmt/format.h>

namespace collscope::workload {

void RankProgress::wait_for(int position) {
  if (position < 0 || ends_ns_[position] <= costs_.total_ns) return;
  costs_.by_kind[events_[position].kind].exposed_ns += ends_ns_[position] - costs_.total_ns;
  costs_.total_ns = ends_ns_[position];
}

std::optional<RankProgress::Due> RankProgress::next() {
  constexpr std::int64_t longest_ns = std::int64_t{1} << 61U;
  for (; position_ < events_.size(); ++position_) {
    const ReplayEvent& event = events_[position_];
    costs_.total_ns = std::min(costs_.total_ns + event.gap_ns, longest_ns);
    if (event.kind >= 0) return Due{event.kind, std::max(costs_.total_ns, stream_free_ns_)};
    wait_for(event.awaited);
  }
  wait_for(last_call_);
  return std::nullopt;
}

void RankProgress::end_call(std::int64_t end_ns) {
  last_call_ = static_cast<int>(position_++);
  KindCost& cost = costs_.by_kind[events_[last_call_].kind];
  ++cost.calls;
  cost.time_ns += end_ns - std::max(costs_.total_ns, stream_free_ns_);
  stream_free_ns_ = ends_ns_[last_call_] = end_ns;
  wait_for(events_[last_call_].awaited);
}

std::vector<RankCosts> predict_costs(const Script& script, const std::vector<double>& times_ns) {
  std::vector<RankProgress> ranks(script.events.begin(), script.events.end());
  // For each group, how many ranks wait at its next call, and when the last of them arrived.
  std::vector<std::pair<int, std::int64_t>> arrivals(script.groups.size());
  std::vector<int> ready(ranks.size());
  std::iota(ready.begin(), ready.end(), 0);
  while (!ready.empty()) {
    const std::optional<RankProgress::Due> due = ranks[ready.back()].next();
    ready.pop_back();
    if (!due) continue;
    const int group = script.kinds[due->kind].group;
    auto& [arrived, latest_ns] = arrivals[group];
    latest_ns = std::max(latest_ns, due->start_ns);
    if (++arrived < script.groups[group].size()) continue;
    arrived = 0;
    for (const int member : script.groups[group].members) {
      ranks[member].end_call(latest_ns + std::llround(times_ns[due->kind]));
      ready.push_back(member);
    }
  }
  std::vector<RankCosts> costs;
  for (RankProgress& rank : ranks) {
    if (const auto due = rank.next()) {
      throw InputError(fmt::format(
          "rank {} would wait for ever in {}: ranks start the calls of different groups in "
          "different orders, and a replay makes them one after another",
          costs.size(), describe(script.kinds[due->kind].call)));
    }
    costs.push_back(rank.costs());
  }
  return costs;
}

}  // namespace collscope::workload
