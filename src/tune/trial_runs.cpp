#include "tune/trial_runs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "tune/publish.hpp"

namespace collscope::tune {

fs::path free_path(const fs::path& directory, const std::string& name) {
  for (int number = 1;; ++number) {
    const fs::path path = directory / fmt::format("{}-{}", name, number);
    if (!fs::exists(path)) return fs::absolute(path);
  }
}

std::map<std::string, std::string> variables_for_rules(const ValidationContext& context,
                                                       const std::vector<rules::Rule>& rules) {
  rules::DecisionTable trial;
  const fs::path directory = free_path(context.directory, "files");
  add_files(trial, rules::write_library_files(rules, context.site.libraries.front().catalogue),
            directory);
  return rules::environment_of(trial, directory);
}

std::pair<results::RunDirectory, results::History> launch_trial(
    const ValidationContext& context, std::vector<Case> cases,
    const std::map<std::string, std::string>& variables, const char* name, int timed_launches) {
  results::Manifest manifest = context.manifest;
  manifest.cases = std::move(cases);
  manifest.skipped.clear();
  manifest.tuning.clear();
  config::Experiment experiment = config::parse_experiment(manifest.experiment, "manifest.json");
  experiment.method.observe = true;
  manifest.experiment = to_json(experiment);
  plan::Plan plan = plan::restore_plan(manifest, context.site);
  plan.purpose = "checking the library's file";
  plan.experiment.method.launches = std::max(timed_launches, 1);
  std::erase_if(plan.batches,
                [&](const plan::Batch& it) { return it.observes == (timed_launches > 0); });
  for (plan::Batch& batch : plan.batches) {
    // The last value counts, and that must be the one that forces the batch's own algorithms.
    for (const auto& [variable, value] : variables) {
      batch.forcing.insert(batch.has_own_variables ? batch.forcing.begin() : batch.forcing.end(),
                           fmt::format("{}={}", variable, value));
    }
  }
  const results::RunDirectory run(free_path(context.directory, name));
  run.create(manifest);
  context.execute(plan, run);
  return {run, results::read_history(run, manifest)};
}

void observe_cases(const std::set<int>& ids, const ValidationContext& context,
                   results::History& history) {
  std::vector<Case> cases;
  for (const int id : ids) cases.push_back(context.manifest.cases[id]);
  const results::History seen = launch_trial(context, cases, {}, "winners").second;
  std::size_t position = 0;
  for (const int id : ids) history.cases[id].observation = seen.cases[position++].observation;
}

}  // namespace collscope::tune
