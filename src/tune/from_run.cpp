#include "tune/from_run.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "driver/run_driver.hpp"
#include "host/system_info.hpp"
#include "support/text.hpp"
#include "tune/confirm.hpp"
#include "tune/prediction.hpp"
#include "tune/publish.hpp"
#include "tune/tuning_data.hpp"
#include "tune/validation.hpp"

namespace collscope::tune {

using rules::Rule;

namespace {

results::LibraryIdentity choose_library(const results::Manifest& manifest,
                                        const std::string& name) {
  std::vector<std::string> names;
  for (const results::LibraryIdentity& library : manifest.libraries) {
    if (name.empty() || library.name == name) return library;
    names.push_back(library.name);
  }
  if (name.empty()) return {"", manifest.library, ""};
  throw InputError(
      fmt::format("the run has no library \"{}\"; {}", name, support::suggest(name, names)));
}

bool can_launch_again(const results::Manifest& manifest, const std::vector<Rule>& rules,
                      const site::Site& site) {
  return manifest.imported_by.empty() &&
         std::ranges::count(manifest.libraries, plan::identity_of(site.libraries.front())) > 0 &&
         std::ranges::all_of(rules, [&](const Rule& it) { return fits_site(it.series, site); });
}

// Finds the algorithms that were fastest but cannot be deployed, since the user will want to know.
std::vector<Rule> undeployable_winners(const TuningData& data, const rules::DecisionTable& table,
                                       const std::map<int, std::string>& undeployable) {
  std::vector<Rule> rules = unconfirmed_rules(data.algorithm_spaces(table.settings), table.margin);
  for (Rule& rule : rules) {
    for (const auto& [id, reason] : undeployable) {
      const Case& which = data.manifest.cases[id];
      if (which.algorithm == rule.algorithm && which.call.collective == rule.series.collective &&
          which.call.ranks == rule.series.ranks && which.call.mode == rule.series.mode) {
        rule.objection = reason;
      }
    }
  }
  std::erase_if(rules, [](const Rule& it) { return it.objection.empty(); });
  return rules;
}

// An imported run cannot be observed, and its rules say so. The winners of our own runs must have
// been seen to run, in a new launch if there is a `context` for one.
void choose_rules(rules::DecisionTable& table, TuningData& data, results::History& history,
                  const ValidationContext* context) {
  while (data.manifest.imported_by.empty()) {
    const std::set<int> ids =
        data.unobserved_winners(data.algorithm_spaces(table.settings), table.margin);
    if (ids.empty()) break;
    data.due_observations.insert(ids.begin(), ids.end());
    if (context != nullptr) observe_cases(ids, *context, history);
  }
  table.rules = unconfirmed_rules(data.algorithm_spaces(table.settings), table.margin);
}

void choose_settings(rules::DecisionTable& table, const TuningData& data) {
  table.settings = data.combinations().front();
  // An ordinary run times all settings in its ordinary rounds.
  const TuningSubject subject =
      data.manifest.tuning.is_null() ? TuningSubject::algorithms : TuningSubject::settings;
  for (const Rule& winner : unconfirmed_rules({data.settings_space(subject)}, table.margin)) {
    table.settings = data.combination_of(winner);
    table.settings_gain = winner.gain;
  }
  for (const auto& [name, value] : table.settings) {
    if (value != library_default) require_tunable_setting(name);
  }
}

rules::DecisionTable tune_from_run(const results::RunDirectory& run, const std::string& library,
                                   const config::SiteConfig& config, const TuningOptions& options,
                                   const fs::path& out) {
  results::Manifest manifest = run.read_manifest();
  results::History history = results::read_history(run, manifest);
  const results::LibraryIdentity identity = choose_library(manifest, library);
  // An import adds the system's name.
  const std::string version = manifest.imported_by.empty() || !identity.version.ends_with(')')
                                  ? identity.version
                                  : identity.version.substr(0, identity.version.rfind(" ("));
  const std::optional<site::Site> site = site_like(version, config);
  Catalogue catalogue;
  catalogue.library = version + ", which is not installed here,";
  if (site) catalogue = site->libraries.front().catalogue;

  std::map<int, std::string> undeployable;
  for (int id = 0; id < std::ssize(manifest.cases); ++id) {
    Case& which = manifest.cases[id];
    if (which.library != identity.name) {
      manifest.skipped[id] = "another library's";
      history.cases[id] = {Status::skipped};
      which.algorithm.clear();
    } else if (const Refusal reason = refuse_deployment(which, catalogue, options)) {
      undeployable[id] = *reason;
    }
  }
  TuningData data{manifest, history, catalogue.family, static_cast<int>(manifest.cases.size())};
  rules::DecisionTable table{
      manifest.name,
      host::utc_now(),
      version,
      catalogue.family,
      identity.simulated ? rules::Standing::simulated : rules::Standing::unconfirmed,
      options.margin};
  table.commutative = options.commutative;
  choose_settings(table, data);
  const std::vector<Rule> passed_over = undeployable_winners(data, table, undeployable);
  manifest.skipped.insert(undeployable.begin(), undeployable.end());

  host::StopSignals signals;
  std::optional<ValidationContext> context;
  if (site && can_launch_again(
                  manifest, unconfirmed_rules(data.algorithm_spaces(table.settings), table.margin),
                  *site)) {
    manifest.libraries = {identity};
    context.emplace(ValidationContext{
        *site, manifest, out / "proof", [&](plan::Plan plan, const results::RunDirectory& trial) {
          plan.experiment.budget_ns = 0;
          if (const auto stopped = driver::execute_plan(plan, *site, trial, signals)) {
            throw MachineError(*stopped);
          }
        }});
  }
  const auto choose = [&](const std::set<AlgorithmKey>& nonconforming) {
    data.nonconforming = nonconforming;
    choose_rules(table, data, history, context ? &*context : nullptr);
    add_predictions(table, data.algorithm_spaces(table.settings), catalogue, options);
  };
  if (site) {
    const Method method =
        manifest.imported_by.empty()
            ? config::parse_experiment(manifest.experiment, "manifest.json").method
            : Method{};
    if (method.cache == Cache::hot && manifest.imported_by.empty() && !identity.simulated) {
      table.add_note(
          "The run did not rewrite its inputs, which can flatter an algorithm within a node; "
          "measure with --cache written");
    }
    choose_valid_rules(table, {*site, out / "proof", signals, method.timeout_ns, options.any_bits},
                       choose, context ? &*context : nullptr);
  } else {
    choose({});
    mark_unchecked_rules(table);
  }
  for (const Rule& rule : passed_over) {
    table.rejected.push_back(rule);
    table.add_note(fmt::format("{} was the fastest for {}, but {}", rule.algorithm,
                               rules::function_name(rule.series), rule.objection));
  }
  for (const std::string& remark : data.remarks(table.settings)) table.add_note(remark);
  if (options.any_bits) table.notes.emplace_back("Give `collscope exec` --any-bits too");
  if (std::ranges::any_of(manifest.cases,
                          [](const Case& it) { return it.call.background.is_busy(); })) {
    table.notes.emplace_back("The run had background traffic, and the gains are those under it");
  }
  publish(table, catalogue, out / "tuning");
  return table;
}

}  // namespace

rules::DecisionTable derive_tuning(const results::RunDirectory& run, const std::string& library,
                                   const std::string& site, const TuningOptions& tuning,
                                   const fs::path& out) {
  for (const fs::path& taken : {out / "tuning", out / "proof"}) {
    if (!fs::exists(fs::symlink_status(taken))) continue;
    throw InputError(fmt::format("{} exists; give another --out, or remove it", taken.string()));
  }
  try {
    return tune_from_run(run, library, site::choose_site_config(site), tuning, out);
  } catch (...) {
    // This cannot be resumed, so what it has written would only block another attempt.
    std::error_code ignored;
    for (const char* name : {"tuning", "proof"}) fs::remove_all(out / name, ignored);
    throw;
  }
}

}  // namespace collscope::tune
