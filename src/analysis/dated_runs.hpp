// The runs that `collscope history` follows, in the order of their dates.
#pragma once

#include "results/run_directory.hpp"

namespace collscope::analysis {

struct DatedRun {
  results::RunDirectory directory;
  /// `2026-03-01T02:00:00Z`. An imported run has its tool's date, if that printed one.
  std::string date;

  std::string name() const;
};

/// A path is a run, a test of the fabric, or a folder of them. `since` is empty or begins a date.
/// Throws InputError, also if runs and tests are mixed.
std::vector<DatedRun> find_dated_runs(const std::vector<std::string>& paths,
                                      const std::string& since);

/// What was different at a run from the run before it, as `kernel: 6.1, now 6.6`. What had
/// also changed just before, such as the nodes of a shared machine, is only named, at the end.
std::vector<std::string> what_changed_at(const std::vector<DatedRun>& runs, int position,
                                         int previous);

}  // namespace collscope::analysis
