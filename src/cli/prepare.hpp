// What the commands that start work have in common.
#pragma once

#include "cli/commands.hpp"

namespace collscope {

struct PreparedRun {
  Site site;
  Plan plan;
  RunDirectory run;
};

struct Intent {
  bool for_queue = false;
  /// Nothing will run, so this need not be the site's own machine.
  bool is_preview = false;
};

/// Finds every mistake that can be found without a launch, and logs the warnings. Writes nothing.
PreparedRun prepare_run(const RunOptions& options, Intent intent);
PreparedRun prepare_run(const RunOptions& options, Intent intent, const Experiment& experiment,
                        const std::function<Plan(const Site&)>& plan_for);

/// Throws unless every library can be launched from here, now.
void require_launchable(const Site& site);
/// Likewise, and unless the allocation is large enough.
void require_room(const PreparedRun& prepared);
/// Carries out what the run lacks, prints its table, and returns the exit code.
int measure_and_report(const PreparedRun& prepared, Display display);
/// The same for a tuning run, and its rules.
int tune_and_report(const PreparedRun& prepared, Display display);
bool is_tuned(const RunDirectory& run);

/// Sends what the run lacks to the queue, after `create` has made its directory.
int queue_and_report(const PreparedRun& prepared, const History& history, const RunOptions& options,
                     Display display, const std::function<void()>& create);

}  // namespace collscope
