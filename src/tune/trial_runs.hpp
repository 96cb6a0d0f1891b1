// Small runs beside a tuning, which try some of its cases under other variables.
#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "results/history.hpp"

namespace collscope::tune {

struct ValidationContext {
  const site::Site& site;
  /// The manifest of the run that the rules come from.
  const results::Manifest& manifest;
  /// Where the trial runs go.
  fs::path directory;
  /// Executes a plan, or throws.
  std::function<void(const plan::Plan&, const results::RunDirectory&)> execute;
};

/// The first absolute path `directory/NAME-NUMBER` that is free.
fs::path free_path(const fs::path& directory, const std::string& name);

/// Runs `cases` with `variables` set; with no timed launches, as an untimed pass. The history is in
/// the order of `cases`.
std::pair<results::RunDirectory, results::History> launch_trial(
    const ValidationContext& context, std::vector<Case> cases,
    const std::map<std::string, std::string>& variables, const char* name, int timed_launches = 0);

/// Adds what an untimed pass sees of some of the manifest's cases to their history.
void observe_cases(const std::set<int>& ids, const ValidationContext& context,
                   results::History& history);

}  // namespace collscope::tune
