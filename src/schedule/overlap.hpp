// Runs a schedule without lockstep. A transfer is waited for only when something needs its memory,
// and the next step's transfers start before this step's reductions and copies where those leave
// their memory alone.
//
// Compared with lockstep, transfers only start earlier and end later, in the same order for each
// peer. So a schedule that is proved for lockstep gives the same result, and cannot deadlock.
#pragma once

#include <optional>

#include <collscope/schedule.hpp>

namespace collscope {

/// Transfers are numbered from 0 in the order of their starts.
struct TransferEvent {
  /// Either this one starts ...
  std::optional<Operation> start;
  /// ... or that one is waited for.
  int awaited = 0;
};

struct OverlappedStep {
  Step lowered;
  /// These events replace the step's own transfers, and come before its local operations.
  std::vector<TransferEvent> events;
};

/// The last step has no operations, and waits for what is left.
std::vector<OverlappedStep> overlap(const Schedule& schedule);

}  // namespace collscope
