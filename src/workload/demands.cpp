#include "workload/demands.hpp"

#include <algorithm>

namespace collscope {

std::vector<Demand> demands_of(const fs::path& workload) {
  struct Tally {
    std::map<Call, Count> kinds;
    std::map<Count, Count> calls_by_bytes;
  };
  std::map<std::tuple<Collective, int, int>, Tally> tallies;
  read_workload(workload, [&](const RankSection& section, const Event& event) {
    if (event.is_wait() || !event.is_blocking) return;
    const auto& [members, nodes] = section.groups[event.group];
    if (members.size() < 2 || members.front() != section.rank) return;
    Call call{.collective = event.collective, .ranks = static_cast<int>(members.size())};
    if (reduces(call.collective) && event.op) {
      call.datatype = event.datatype;
      call.op = *event.op;
    }
    call.in_place = event.in_place && !has_root(call.collective);
    Tally& tally = tallies[{call.collective, call.ranks, nodes}];
    ++tally.kinds[call];
    ++tally.calls_by_bytes[event.bytes];
  });
  std::vector<Demand> demands;
  for (auto& [key, tally] : tallies) {
    const auto usual =
        std::ranges::max_element(tally.kinds, {}, [](const auto& it) { return it.second; });
    demands.push_back({usual->first, std::get<2>(key), std::move(tally.calls_by_bytes)});
  }
  return demands;
}

}  // namespace collscope
