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
  /// It failed before its ranks had all met.
  not_started,
  /// An untimed pass failed at one of its calls.
  not_observed,
};

/// Throws MachineError, or InputError before anything is measured, where going on is pointless.
LaunchOutcome settle_launch(const EndedLaunch& launch, const Ending& ending);

/// For a launch that has failed to start too often. If its settings or variables are the cause,
/// its cases become errors. Otherwise it throws MachineError.
void give_up_starting(const EndedLaunch& launch, const Ending& ending,
                      const std::function<bool()>& starts_without_settings);

}  // namespace collscope::driver
