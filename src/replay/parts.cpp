#include "replay/parts.hpp"

#include <set>

#include "support/json_file.hpp"

namespace collscope::replay {

std::string part_line(const workload::Script& script, int rank) {
  std::vector<std::int64_t> events;
  std::set<int> kinds;
  for (const auto& [gap_ns, kind, awaited] : script.events[rank]) {
    events.insert(events.end(), {gap_ns, kind, awaited});
    if (kind >= 0) kinds.insert(kind);
  }
  std::map<int, std::vector<int>> groups;
  support::Json calls = support::Json::array();
  for (const int id : kinds) {
    const workload::CallKind& kind = script.kinds[id];
    const Call& call = kind.call;
    groups.try_emplace(kind.group, script.groups[kind.group].members);
    calls.push_back({id, kind.group, kind.is_tunable, call.collective, call.ranks, call.datatype,
                     call.op, call.root, call.in_place, call.count, call.memory, kind.is_message});
  }
  return support::to_text({{"groups", groups}, {"kinds", calls}, {"cues", events}});
}

Part parse_part(const std::string& line) {
  const support::Json json = support::Json::parse(line);
  Part part{json.at("groups"), {}, {}};
  for (const support::Json& it : json.at("kinds")) {
    part.kinds[it[0]] = {.group = it[1],
                         .call = {.collective = it[3],
                                  .ranks = it[4],
                                  .datatype = it[5],
                                  .op = it[6],
                                  .root = it[7],
                                  .in_place = it[8],
                                  .count = it[9],
                                  .memory = it[10]},
                         .is_message = it[11],
                         .is_tunable = it[2]};
  }
  const support::Json& events = json.at("cues");
  for (std::size_t i = 0; i + 2 < events.size(); i += 3)
    part.events.push_back({events[i], events[i + 1], events[i + 2]});
  return part;
}

std::string costs_line(const workload::RankCosts& costs,
                       const std::map<int, std::string>& algorithms) {
  support::Json kinds = support::Json::array();
  for (const auto& [id, cost] : costs.by_kind)
    kinds.push_back({id, cost.calls, cost.time_ns, cost.exposed_ns, algorithms.at(id)});
  return support::to_text({{"total_ns", costs.total_ns}, {"kinds", kinds}});
}

void add_costs_line(ReplayOutcome& outcome, const std::string& line) {
  const support::Json json = support::Json::parse(line);
  workload::RankCosts costs{json.at("total_ns")};
  for (const support::Json& it : json.at("kinds")) {
    costs.by_kind[it[0]] = {it[1], it[2], it[3]};
    outcome.algorithms.at(it[0]) = it[4];
  }
  outcome.add(costs);
}

}  // namespace collscope::replay
