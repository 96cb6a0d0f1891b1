// GOAL, the schedule language of LogGOPSim and ATLAHS (Hoefler, Siebert and Lumsdaine, ICPP 2009).
#pragma once

#include <map>
#include <ostream>
#include <vector>

#include <collscope/schedule.hpp>

namespace collscope::exchange {

/// Writes one rank's block. Communication is on CPU 0 and the application's computation on CPU 1.
class GoalRank {
 public:
  /// Labels, which an operation can wait for.
  using Labels = std::vector<Count>;

  /// Reductions and copies take a nanosecond for each `local_gbs` bytes; no time for 0.
  GoalRank(std::ostream& out, int rank, double local_gbs);
  void close() { out_ << "}\n"; }

  /// In lockstep. `members` gives the rank of each peer. Returns what ends it.
  Labels communicate(const Schedule& schedule, Count element_bytes, const std::vector<int>& members,
                     Labels after);
  Labels compute(std::int64_t time_ns, const Labels& after);
  /// One label that stands for all of them, and that the other CPU can wait for.
  Labels join(const Labels& after, int cpu = 0);

 private:
  Count add(const std::string& operation, const Labels& after);

  std::ostream& out_;
  double local_gbs_;
  Count labels_ = 0;
  // The simulators do not keep the order of messages, so each of a pair has its own tag.
  std::map<std::pair<int, bool>, Count> tags_;
};

}  // namespace collscope::exchange
