// The chain of stages that decides how long a call takes.
//
// The rank that spends longest in a call may only be waiting for the others. So the path starts
// where the timed span ends, and goes backwards. A stage of communication cannot end until both
// ends of its messages have begun, so there the path moves to the rank that began last.
#pragma once

#include "analysis/stage_graph.hpp"
#include "model/method.hpp"

namespace collscope::analysis {

struct PathStage {
  int rank = 0;
  /// Its time excludes the wait for a partner, which the stages before it account for.
  Stage stage{};
};

struct CriticalPath {
  enum class Basis {
    chain,            ///< It follows the messages.
    estimated_chain,  ///< It follows the messages, through steps that were not timed one by one.
    one_rank,         ///< The messages are not known, so it shows the rank with the most work.
  };

  Basis basis = Basis::chain;
  /// In the order of time.
  std::vector<PathStage> links{};

  std::vector<Stage> stages() const;
};

const char* name_of(CriticalPath::Basis basis);

/// Its times add up to what a sample spans: under `window` from the first entry to the last exit,
/// and otherwise the longest time of one rank. Differences of up to `clock_error_ns` between ranks
/// do not show which came first.
CriticalPath find_critical_path(const StageGraph& graph, Sync sync, double clock_error_ns);

/// Stands in for the path where the messages are not known. If another rank spends longer in the
/// call, a last stage holds the difference.
CriticalPath busiest_rank(const CallProfile& profile);

}  // namespace collscope::analysis
