// Rank 0's clock, as every rank can estimate it from its own.
//
// Offsets are measured by ping-pongs down a binomial tree, and the drift from how an offset has
// changed since an earlier measurement. After Hunold and Carpen-Amarie, "Hierarchical Clock
// Synchronization in MPI", CLUSTER 2018.
#pragma once

#include <deque>

#include "measure/team.hpp"

namespace collscope::measure {

class GlobalClock {
 public:
  /// Collective. Takes 20 ms, to see the drift.
  explicit GlobalClock(Team& team);

  /// Measures the offset anew. Returns, for the worst rank, how far off the clock may have been
  /// just before: the measurement's own uncertainty plus the correction. Collective.
  std::int64_t synchronise();

  std::int64_t to_global(std::int64_t local_ns) const { return local_ns + line_.at(local_ns); }
  std::int64_t to_local(std::int64_t global_ns) const {
    return global_ns - line_.at(global_ns - line_.offset_ns);
  }

 private:
  // Global minus local time, as a function of local time.
  struct OffsetLine {
    std::int64_t origin_ns = 0;
    std::int64_t offset_ns = 0;
    double drift = 0;
    std::int64_t uncertainty_ns = 0;

    std::int64_t at(std::int64_t local_ns) const {
      return offset_ns +
             static_cast<std::int64_t>(drift * static_cast<double>(local_ns - origin_ns));
    }
  };

  void serve_offset(int child);
  OffsetLine measure_offset(int parent);
  double drift_up_to(const OffsetLine& latest);

  Team& team_;
  OffsetLine line_;
  std::deque<OffsetLine> earlier_;
};

}  // namespace collscope::measure
