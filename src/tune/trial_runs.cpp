#include "tune/trial_runs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "tune/publish.hpp"
#include "tune/search.hpp"

namespace collscope::tune {

bool fits_site(const rules::Series& series, const site::Site& site) {
  return !site.is_queue && series.nodes <= site.nodes && series.memory == Memory::host &&
         (series.ranks <= most_crowded_ranks || !site.oversubscribes({series.ranks, 0}));
}

std::optional<site::JobShape> shape_within(const rules::Rule& rule, const site::Site& site) {
  const int least = rule.series.ranks;
  const int middle = static_cast<int>(std::sqrt(1.0 * least * rule.most_ranks()));
  // The site's own placements come first, and then equal nodes, as few as possible.
  std::vector<site::JobShape> shapes{{middle | 1}, {least | 1}, {least}, {rule.most_ranks()}};
  for (int nodes = std::max(rule.series.nodes, 1); nodes <= rule.most_nodes(); ++nodes) {
    const int per_node = (least - 1) / nodes + 1;
    shapes.push_back({nodes * per_node, per_node});
  }
  const bool is_simulated = site.libraries.front().catalogue.is_simulated();
  for (const site::JobShape shape : shapes) {
    const int nodes =
        is_simulated ? shape.ranks / std::max(shape.ranks_per_node, 1) : site.nodes_for(shape);
    if (rule.covers_ranks(shape.ranks) && rule.covers_nodes(nodes) &&
        (is_simulated || fits_site({.ranks = shape.ranks, .nodes = nodes}, site))) {
      return shape;
    }
  }
  return std::nullopt;
}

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

results::History launch_spot_checks(const ValidationContext& context, std::vector<Case> cases,
                                    int launches) {
  ValidationContext timing = context;
  timing.execute = [&](plan::Plan plan, const results::RunDirectory& run) {
    plan.purpose = "spot checks of predicted rules";
    std::int64_t& time_ns = plan.experiment.method.time_per_case_ns;
    time_ns = std::max<std::int64_t>(time_ns / confirmation_time_divisor, 1);
    for (plan::Batch& batch : plan.batches) batch.votes = true;
    context.execute(plan, run);
  };
  return launch_trial(timing, std::move(cases), {}, "spot-checks", launches).second;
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
