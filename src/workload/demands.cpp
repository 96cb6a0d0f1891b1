#include "workload/demands.hpp"

#include <algorithm>

#include "workload/script.hpp"

namespace collscope::workload {

std::vector<Demand> demands_of(const Workload& workload, Memory memory) {
  struct Tally {
    std::map<Call, Count> kinds;
    std::map<Count, Count> calls_by_bytes;
  };
  std::map<std::tuple<Collective, int, int>, Tally> tallies;
  for (const auto& [section, events] : workload.ranks) {
    for (const Event& event : *events) {
      if (event.is_wait() || event.is_message ||
          (!event.is_blocking && workload.header.is_recorded()))
        continue;
      const RankGroup& group = section.groups[event.group];
      if (group.size() < 2 || group.members.front() != section.rank) continue;
      Call call = runnable_call(event, group.size(), memory);
      // The library can be tuned for the v collectives, which a replay simplifies.
      if (memory == Memory::host) call.collective = event.collective;
      if (!reduces(call.collective)) call.datatype = Datatype::float32;
      call.count = call.root = 0;
      Tally& tally = tallies[{call.collective, call.ranks, group.nodes}];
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
