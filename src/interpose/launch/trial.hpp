// Times a real program with and without a tuning, in alternation.
#pragma once

#include <stdexcept>

#include "interpose/launch/application.hpp"
#include "stats/verdict.hpp"

namespace collscope::interpose {

struct TrialOptions {
  /// With 0, it takes six pairs, and ten if those leave the verdict open or the program is
  /// PyTorch's.
  int pairs = 0;
  /// Gets each run's output; empty keeps none.
  fs::path logs{};
};

struct Trial {
  /// The wall time of each run, by pair.
  std::vector<double> default_ns{};
  std::vector<double> tuned_ns{};
  stats::Comparison comparison{};
  /// What the preload library said in the first tuned run.
  std::string report{};
};

/// The program has failed. The message ends with its output.
struct ProgramFailure : std::runtime_error {
  ProgramFailure(const std::string& message, bool under_tuning)
      : std::runtime_error(message), was_tuned(under_tuning) {}
  bool was_tuned;
};

/// Throws ProgramFailure, InputError and MachineError.
Trial run_trial(const ExecOptions& exec, const TrialOptions& options);

/// Runs `collscope record` as a trial runs the program, and throws the same.
void record_for_trial(const std::vector<std::string>& command, const fs::path& recording,
                      const fs::path& log);

}  // namespace collscope::interpose
