// A workload's calls, summed up by what a rule can tell apart.
#pragma once

#include <map>

#include <collscope/case.hpp>

#include "workload/workload.hpp"

namespace collscope {

struct Demand {
  /// The most frequent datatype, operator and form among the calls; without a count.
  Call call;
  /// 0 where unknown.
  int nodes = 0;
  /// Each call is counted on its group's first rank.
  std::map<Count, Count> calls_by_bytes{};
};

/// Of the calls on at least two ranks, less messages and MPI's nonblocking calls.
std::vector<Demand> demands_of(const Workload& workload, Memory memory);

}  // namespace collscope
