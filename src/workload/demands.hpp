// A workload's calls, summed up by what a rule can tell apart.
#pragma once

#include <map>

#include <collscope/case.hpp>

#include "workload/workload.hpp"

namespace collscope::workload {

struct Demand {
  /// It has the datatype, operator and in-place mode that take most time, and no count.
  Call call;
  /// 0 where unknown.
  int nodes = 0;
  /// The time that a tuning could shorten, summed over the calls and their ranks.
  std::map<Count, double> ns_by_bytes{};
};

/// The mode of the rules that can reach an event, if any can. A framework's asynchronous
/// collectives are blocking calls on a thread or stream of their own.
std::optional<Mode> mode_to_tune(const WorkloadHeader& header, const Event& event);

/// Sums up the calls on at least two ranks that have such a mode.
std::vector<Demand> demands_of(const Workload& workload, Memory memory);

}  // namespace collscope::workload
