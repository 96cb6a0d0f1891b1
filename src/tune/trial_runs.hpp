// Small runs beside a tuning, which try some of its cases under other variables.
#pragma once

#include <functional>

#include "formats/rules/decision_table.hpp"
#include "plan/plan.hpp"
#include "results/history.hpp"

namespace collscope::tune {

/// So many ranks can still be checked on fewer cores.
inline constexpr int most_crowded_ranks = 16;

struct ValidationContext {
  const site::Site& site;
  /// The manifest of the run that the rules come from.
  const results::Manifest& manifest;
  /// Where the trial runs go.
  fs::path directory;
  /// Executes a plan, or throws.
  std::function<void(const plan::Plan&, const results::RunDirectory&)> execute;
};

/// Whether this process can launch that many ranks, on that many nodes.
bool fits_site(const rules::Series& series, const site::Site& site);

/// A launch that a predicted rule holds for, with an odd rank count near its middle if it has one;
/// nothing if the site can make none.
std::optional<site::JobShape> shape_within(const rules::Rule& rule, const site::Site& site);

/// The first absolute path `directory/NAME-NUMBER` that is free.
fs::path free_path(const fs::path& directory, const std::string& name);

/// Writes the library's files for some rules beside the trial runs, and gives the variables that
/// put them in force.
std::map<std::string, std::string> variables_for_rules(const ValidationContext& context,
                                                       const std::vector<rules::Rule>& rules);

/// Runs `cases` with `variables` set; with no timed launches, as an untimed pass. The history is in
/// the order of `cases`.
std::pair<results::RunDirectory, results::History> launch_trial(
    const ValidationContext& context, std::vector<Case> cases,
    const std::map<std::string, std::string>& variables, const char* name, int timed_launches = 0);

/// Times `cases` as a confirming launch of the search would.
results::History launch_spot_checks(const ValidationContext& context, std::vector<Case> cases,
                                    int launches);

/// Adds what an untimed pass sees of some of the manifest's cases to their history.
void observe_cases(const std::set<int>& ids, const ValidationContext& context,
                   results::History& history);

}  // namespace collscope::tune
