#include <algorithm>
#include <climits>

#include "formats/traces/load.hpp"

namespace collscope::traces {

CallSummary summarise_calls(const WorkloadOptions& options) {
  // Calls that cannot be replayed come last, and those without a size stay apart from the others.
  using Key = std::tuple<int, std::string, std::string, int, bool>;
  std::map<Key, std::map<int, CallTotal>> by_rank;
  CallSummary summary;
  summary.source = read_workload_sources(
      options, [&](const workload::RankSection& section, const workload::Event& event) {
        if (event.is_wait()) return;
        const workload::RankGroup& group = section.groups[event.group];
        const std::string name(event.is_message ? "send" : name_of(event.collective));
        by_rank[{static_cast<int>(event.collective), name, group.name, group.size(), true}]
               [section.rank]
                   .add(event.bytes, event.time_ns);
      });
  for (const auto& [rank, listed] : summary.source.listed) {
    for (const ListedCalls& it : listed)
      by_rank[{INT_MAX, it.name, it.group, it.ranks, it.has_bytes}][rank] = it.total;
  }
  for (const auto& [key, totals] : by_rank) {
    const auto& [order, name, group, ranks, has_bytes] = key;
    const auto most =
        std::ranges::max_element(totals, {}, [](auto& it) { return it.second.calls; });
    summary.calls.push_back({name, group, ranks, has_bytes, most->second});
  }
  return summary;
}

}  // namespace collscope::traces
