// Runs one launch, and ends it if it stops making progress.
#pragma once

#include <functional>

#include "host/process.hpp"
#include "results/launch_log.hpp"

namespace collscope::driver {

struct Ending {
  enum class Kind {
    finished,
    crashed,  ///< the program failed by itself
    killed,   ///< from outside
    hung,
    deadlocked,  ///< a simulation found that no rank can go on
    refused,     ///< the runner found bad input
    stopped,     ///< the runner stopped in order: a signal, or it could not write
    without_gpu,
  };

  Kind kind = Kind::finished;
  /// With the library's own words, where it had any.
  std::string reason{};
};

struct Timeouts {
  /// Until the launch's first sign of life, and from each to the next.
  std::chrono::nanoseconds start_up;
  std::chrono::nanoseconds progress;
  /// After this many cases, until it has ended. Some libraries hang in MPI_Finalize.
  std::size_t cases;
  std::chrono::nanoseconds exit;
  /// What a case is given beyond `progress`, since its calls are expected to take that long.
  std::function<std::chrono::nanoseconds(int id)> allowance;
};

/// `reader` follows the launch's index, and `look` is called after each look at it. If that throws,
/// the launch is ended. No process is left either way.
Ending watch_launch(const host::Command& command, const results::LaunchDirectory& launch,
                    results::LaunchReader& reader, const Timeouts& timeouts,
                    host::StopSignals& signals, const std::function<void()>& look);

/// Of a launch that has ended with this exit status.
Ending diagnose_ending(const results::LaunchDirectory& launch, int status);

/// The start of what the launch printed, for a message.
std::string quote_output(const results::LaunchDirectory& launch);

}  // namespace collscope::driver
