#pragma once

#include "replay/outcome.hpp"

namespace collscope::replay {

/// Two ranks compute for 100 ns, and then make one blocking allreduce of `count` floats.
inline workload::Script one_call_script(Count count) {
  const std::vector<workload::ReplayEvent> events{{100, 0, 0}};
  return {{{{0, 1}}}, {{0, {.ranks = 2, .count = count}}}, {events, events}};
}

inline rules::DecisionTable table_choosing(const std::string& algorithm) {
  rules::DecisionTable table;
  table.rules.push_back(
      {{Collective::allreduce, 2}, rules::Layer::preload, 0, rules::any_size, algorithm});
  return table;
}

}  // namespace collscope::replay
