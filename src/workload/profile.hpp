// Where a recorded program's time went, and the most that any tuning could gain.
#pragma once

#include <algorithm>

#include "workload/workload.hpp"

namespace collscope::workload {

/// The calls of one function on groups of one size, whose sizes lie within a factor of four. Counts
/// and times are means over all the job's ranks.
struct ProfiledCalls {
  Collective collective = Collective::barrier;
  bool is_blocking = true;
  int ranks = 0;
  Count from_bytes = 0;
  Count to_bytes = 0;
  double calls = 0;
  double waiting_ns = 0;
  double transfer_ns = 0;
};

struct Profile {
  WorkloadHeader header;
  /// From the end of MPI_Init to MPI_Finalize, on the slowest rank.
  double run_ns = 0;
  /// These are means over the ranks. Older recordings have no time for point-to-point calls.
  double waiting_ns = 0;
  double transfer_ns = 0;
  double left_out_ns = 0;
  std::optional<double> messages_ns{};
  /// The run's time over what it would take if collectives took none.
  double best_speedup = 1;
  /// In descending order of their transfer.
  std::vector<ProfiledCalls> calls{};

  double collective_ns() const { return waiting_ns + transfer_ns + left_out_ns; }
  double rest_ns() const {
    return std::max(run_ns - collective_ns() - messages_ns.value_or(0), 0.0);
  }
  /// Whether the program could gain `margin`, since a tuning rarely more than halves the transfer.
  bool is_worth_tuning(double margin = 0.03) const { return best_speedup >= 1 + 2 * margin; }
};

/// Throws InputError unless the workload is a recording.
Profile profile_of(const Workload& workload);

}  // namespace collscope::workload
