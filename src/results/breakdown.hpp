// The profiles of a case's launches, as one.
#pragma once

#include "results/summary.hpp"

namespace collscope::results {

/// Every release begins summary.csv and phases.csv with these columns.
inline constexpr const char* case_csv_start =
    "collective,algorithm,ranks,nodes,datatype,op,root,in_place,memory,library,mode,settings,";

struct Breakdown {
  /// Times are medians over the launches, and links the best. The timelines are those of
  /// `timeline_launch`, the first, since later ones store none.
  CallProfile profile;
  /// The launch of median length. Only within one launch do the ranks' times fit each other.
  CallProfile typical;
  int launch = 0;
  int timeline_launch = 0;
  /// Traced over untraced time, less 1.
  double overhead = 0;
};

/// Nothing if the case is not `ok`, or none of its launches has a profile.
std::optional<Breakdown> read_breakdown(const RunDirectory& run, const Case& which,
                                        const CaseHistory& known);

/// Whether two ranks or launches do the same here, however long they take.
inline bool is_same_stage(const Stage& a, const Stage& b) {
  return a.step == b.step && a.activity == b.activity && a.phase == b.phase;
}

/// Adds up the steps of each phase and activity, in the order of their first.
std::vector<Stage> without_steps(const std::vector<Stage>& stages);
double total_ns(const std::vector<Stage>& stages);

/// The case's columns, then one row for each rank, phase and activity; and for each step.
Table phases_table(bool with_steps);
void add_phase_rows(Table& table, const Row& row, const Breakdown& breakdown);

void write_phases_csv(const RunDirectory& run, const Summary& summary);

}  // namespace collscope::results
