// Decides which case made a launch end early, and records that.
#pragma once

#include "driver/watchdog.hpp"
#include "plan/plan.hpp"
#include "results/history.hpp"

namespace collscope::driver {

struct EndedLaunch {
  const plan::Plan& plan;
  /// From before this launch.
  const results::History& history;
  const plan::Batch& batch;
  /// Those that it was to measure.
  const std::vector<int>& cases;
  const results::LaunchDirectory& directory;
  const results::LaunchReader& reader;
};

enum class LaunchOutcome {
  /// It committed or settled something.
  progress,
  fruitless,
  /// An untimed pass failed, and its remaining cases stay unverified.
  given_up,
};

/// Throws MachineError, or InputError before anything is measured, where going on is pointless.
LaunchOutcome settle_launch(const EndedLaunch& launch, const Ending& ending);

}  // namespace collscope::driver
