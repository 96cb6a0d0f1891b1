#include "workload/demands.hpp"

#include <algorithm>

#include "workload/ideal_run.hpp"
#include "workload/script.hpp"

namespace collscope::workload {

std::optional<Mode> mode_to_tune(const WorkloadHeader& header, const Event& event) {
  if (event.is_wait() || event.is_message) return std::nullopt;
  if (event.is_blocking || !header.is_recorded()) return Mode::blocking;
  return has_block_counts(event.collective) ? std::nullopt : std::optional(Mode::nonblocking);
}

std::vector<Demand> demands_of(const Workload& workload, Memory memory) {
  struct Tally {
    std::map<Call, double> kinds;
    std::map<Count, double> ns_by_bytes;
  };
  std::map<std::tuple<Collective, int, int, Mode>, Tally> tallies;
  const auto add = [&](const RankSection& section, const Event& event, double ns) {
    const std::optional<Mode> mode = mode_to_tune(workload.header, event);
    if (!mode || section.groups[event.group].size() < 2) return;
    const RankGroup& group = section.groups[event.group];
    Call call = runnable_call(event, group.size(), memory);
    // The library can be tuned for the v collectives, which a replay simplifies.
    if (memory == Memory::host) call.collective = event.collective;
    if (!reduces(call.collective)) call.datatype = Datatype::float32;
    call.count = call.root = 0;
    call.mode = *mode;
    Tally& tally = tallies[{call.collective, call.ranks, group.nodes, call.mode}];
    tally.kinds[call] += ns;
    tally.ns_by_bytes[event.bytes] += ns;
  };
  if (workload.header.is_recorded()) {
    run_ideally(workload, [&](const RankSection& section, const Event& event, CallTime time) {
      add(section, event, static_cast<double>(std::max<std::int64_t>(time.transfer_ns, 1)));
    });
  } else {
    // Other sources have no times, or times that overlap. A call is taken to cost 10 us, and as
    // much again for every 100 kB.
    for (const auto& [section, events] : workload.ranks) {
      for (const Event& event : *events)
        add(section, event, 1e4 + 0.1 * static_cast<double>(event.bytes));
    }
  }
  std::vector<Demand> demands;
  for (auto& [key, tally] : tallies) {
    const auto usual =
        std::ranges::max_element(tally.kinds, {}, [](const auto& it) { return it.second; });
    demands.push_back({usual->first, std::get<2>(key), std::move(tally.ns_by_bytes)});
  }
  return demands;
}

}  // namespace collscope::workload
