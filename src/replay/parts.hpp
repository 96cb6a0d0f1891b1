// What `collscope replay` and the runner tell each other: a line of JSON for each rank, each way.
#pragma once

#include "replay/outcome.hpp"

namespace collscope::replay {

/// One rank's share of a script, under the script's numbers.
struct Part {
  std::map<int, std::vector<int>> groups;
  std::map<int, workload::CallKind> kinds;
  std::vector<workload::ReplayEvent> events;
};

std::string part_line(const workload::Script& script, int rank);
Part parse_part(const std::string& line);

std::string costs_line(const workload::RankCosts& costs,
                       const std::map<int, std::string>& algorithms);
void add_costs_line(ReplayOutcome& outcome, const std::string& line);

/// In the directory of an order. `tuning` is a link, and missing for the default.
inline constexpr const char* parts_file = "parts.jsonl";
inline constexpr const char* tuning_link = "tuning";
inline constexpr const char* costs_file = "costs.jsonl";

}  // namespace collscope::replay
