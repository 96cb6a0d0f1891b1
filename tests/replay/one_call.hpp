#pragma once

#include "replay/outcome.hpp"

namespace collscope {

/// Two ranks compute for 100 ns, and then make one blocking allreduce of `count` floats.
inline Script one_call_script(Count count) {
  const std::vector<ReplayEvent> events{{100, 0, 0}};
  return {{{{0, 1}}}, {{0, {.ranks = 2, .count = count}}}, {events, events}};
}

inline DecisionTable table_choosing(const std::string& algorithm) {
  DecisionTable table;
  table.rules.push_back({{Collective::allreduce, 2}, Layer::preload, 0, any_size, algorithm});
  return table;
}

}  // namespace collscope
