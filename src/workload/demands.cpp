#include "workload/demands.hpp"

#include <algorithm>

#include "workload/script.hpp"

namespace collscope::workload {

std::optional<Mode> mode_to_tune(const WorkloadHeader& header, const Event& event) {
  if (event.is_wait() || event.is_message) return std::nullopt;
  if (event.is_blocking || !header.is_recorded()) return Mode::blocking;
  return has_block_counts(event.collective) ? std::nullopt : std::optional(Mode::nonblocking);
}

std::vector<Demand> demands_of(const Workload& workload, Memory memory) {
  struct Tally {
    std::map<Call, Count> kinds;
    std::map<Count, Count> calls_by_bytes;
  };
  std::map<std::tuple<Collective, int, int, Mode>, Tally> tallies;
  for (const auto& [section, events] : workload.ranks) {
    for (const Event& event : *events) {
      const std::optional<Mode> mode = mode_to_tune(workload.header, event);
      if (!mode) continue;
      const RankGroup& group = section.groups[event.group];
      if (group.size() < 2 || group.members.front() != section.rank) continue;
      Call call = runnable_call(event, group.size(), memory);
      // The library can be tuned for the v collectives, which a replay simplifies.
      if (memory == Memory::host) call.collective = event.collective;
      if (!reduces(call.collective)) call.datatype = Datatype::float32;
      call.count = call.root = 0;
      call.mode = *mode;
      Tally& tally = tallies[{call.collective, call.ranks, group.nodes, call.mode}];
      ++tally.kinds[call];
      ++tally.calls_by_bytes[event.bytes];
    }
  }
  std::vector<Demand> demands;
  for (auto& [key, tally] : tallies) {
    const auto usual =
        std::ranges::max_element(tally.kinds, {}, [](const auto& it) { return it.second; });
    demands.push_back({usual->first, std::get<2>(key), std::move(tally.calls_by_bytes)});
  }
  return demands;
}

}  // namespace collscope::workload
