// A workload made ready to replay: the ranks' calls are matched, and put in terms that can run.
#pragma once

#include <collscope/case.hpp>

#include "workload/workload.hpp"

namespace collscope::workload {

/// A class of identical calls on one group.
struct CallKind {
  int group = 0;
  Call call;
  std::string group_name{};
  bool is_message = false;
  /// It is false for calls that a tuning would not affect in the application itself.
  bool is_tunable = true;

  auto operator<=>(const CallKind&) const = default;
};

/// Computation, and then a call, a wait or neither.
struct ReplayEvent {
  std::int64_t gap_ns = 0;
  int kind = -1;
  /// The position of the event that it waits for, or -1. A blocking call waits for itself.
  int awaited = -1;
};

struct Script {
  std::vector<RankGroup> groups;
  std::vector<CallKind> kinds;
  /// By rank.
  std::vector<std::vector<ReplayEvent>> events;
};

/// `scale` multiplies sizes and computation alike. The workload must have every rank. Throws
/// InputError where the ranks of a group disagree.
Script script_of(const Workload& workload, Memory memory, double scale = 1);

/// The nearest call of as many bytes that MPI, or for device memory NCCL, can make.
Call runnable_call(const Event& event, int ranks, Memory memory);

}  // namespace collscope::workload
