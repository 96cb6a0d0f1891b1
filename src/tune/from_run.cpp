#include "tune/from_run.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "core/text.hpp"
#include "experiment/campaign/campaign.hpp"
#include "host/system_info.hpp"
#include "tune/confirm.hpp"
#include "tune/field.hpp"
#include "tune/obedience.hpp"
#include "tune/publish.hpp"

namespace collscope {
namespace {

// PICO marks Open MPI's algorithms, and spells a few its own way.
std::string in_our_terms(const Case& which) {
  constexpr std::string_view mark = "_ompi";
  if (!which.algorithm.ends_with(mark)) return which.algorithm;
  const std::string name = which.algorithm.substr(0, which.algorithm.size() - mark.size());
  const std::map<std::string, std::string> spellings{{"ring_segmented", "segmented_ring"},
                                                     {"split_binary", "split_binary_tree"},
                                                     {"binary", "binary_tree"},
                                                     {"linear", "basic_linear"}};
  const Collective collective = which.call.collective;
  const bool is_respelt = spellings.contains(name) && collective != Collective::reduce &&
                          collective != Collective::allgather && collective != Collective::alltoall;
  return std::string(forced_prefix) + (is_respelt ? spellings.at(name) : name);
}

LibraryIdentity choose_library(const Manifest& manifest, const std::string& name) {
  std::vector<std::string> names;
  for (const LibraryIdentity& library : manifest.libraries) {
    if (name.empty() || library.name == name) return library;
    names.push_back(library.name);
  }
  if (name.empty()) return {"", manifest.library, ""};
  throw InputError(fmt::format("the run has no library \"{}\"; {}", name, suggest(name, names)));
}

// The same version or, since Open MPI's numbers for its algorithms do not change, any Open MPI.
std::optional<Site> site_with(const std::string& version, const Profile& profile) {
  std::optional<Site> found;
  for (const LibraryProfile& library : available_libraries(profile)) {
    try {
      Site site = detect_site(profile, {library.name});
      const Catalogue& catalogue = site.libraries.front().catalogue;
      if (catalogue.library == version) return site;
      if (catalogue.family == Family::openmpi && version.starts_with("Open MPI")) found = site;
    } catch (const MachineError&) {
      continue;  // it does not run here
    }
  }
  return found;
}

bool can_launch_again(const Manifest& manifest, const DecisionTable& table, const Site& site) {
  constexpr int most_crowded_ranks = 16;
  const LibraryIdentity here = identity_of(site.libraries.front());
  return manifest.imported_by.empty() && !site.is_queue &&
         std::ranges::count(manifest.libraries, here) > 0 &&
         std::ranges::all_of(table.rules, [&](const Rule& it) {
           const Allocation allocation{it.series.ranks, 0};
           return it.series.nodes <= site.nodes && it.series.memory == Memory::host &&
                  (allocation.ranks <= most_crowded_ranks || !site.oversubscribes(allocation));
         });
}

void choose_settings(DecisionTable& table, const Field& field) {
  const std::vector<Settings> combinations = field.combinations();
  table.settings = combinations.front();
  const Rounds rounds = field.manifest.tuning.empty() ? algorithm_rounds : settings_rounds;
  for (const Rule& winner : unconfirmed_rules({field.settings_course(rounds)}, table.margin)) {
    table.settings = *std::ranges::find(combinations, winner.algorithm,
                                        [](const Settings& it) { return to_string(it); });
    table.settings_gain = winner.gain;
  }
}

}  // namespace

DecisionTable tune_from_run(const RunDirectory& run, const std::string& library,
                            const Profile& profile, const TuningOptions& options,
                            const fs::path& out) {
  Manifest manifest = run.read_manifest();
  History history = read_history(run, manifest);
  const LibraryIdentity identity = choose_library(manifest, library);
  // An import adds the system's name.
  const std::string version = manifest.imported_by.empty() || !identity.version.ends_with(')')
                                  ? identity.version
                                  : identity.version.substr(0, identity.version.rfind(" ("));
  const std::optional<Site> site = site_with(version, profile);
  Catalogue catalogue;
  catalogue.library = version + ", which is not installed here,";
  if (site) catalogue = site->libraries.front().catalogue;

  std::map<int, std::string> undeployable;
  for (int id = 0; id < std::ssize(manifest.cases); ++id) {
    Case& which = manifest.cases[id];
    which.algorithm = in_our_terms(which);
    if (which.library != identity.name) {
      manifest.skipped[id] = "another library's";
      history.cases[id] = {Status::skipped};
      which.algorithm.clear();
    } else if (const Refusal reason = refuse_deployment(which, catalogue, options)) {
      undeployable[id] = *reason;
    }
  }
  const Field field{manifest, history, catalogue.family, static_cast<int>(manifest.cases.size())};
  DecisionTable table{manifest.name,
                      utc_now(),
                      version,
                      catalogue.family,
                      identity.simulated ? Standing::simulated : Standing::unconfirmed,
                      options.margin};
  choose_settings(table, field);

  // What would have won is worth knowing, even if nothing here can run it.
  for (Rule& rule : unconfirmed_rules(field.algorithm_courses(table.settings), options.margin)) {
    for (const auto& [id, reason] : undeployable) {
      const Case& which = manifest.cases[id];
      if (which.algorithm == rule.algorithm && which.call.collective == rule.series.collective) {
        rule.objection = reason;
      }
    }
    if (!rule.objection.empty()) table.rejected.push_back(rule);
  }
  manifest.skipped.insert(undeployable.begin(), undeployable.end());
  table.rules = unconfirmed_rules(field.algorithm_courses(table.settings), options.margin);
  sort_rules(table.rules);
  table.notes = field.remarks(table.settings);

  if (site && can_launch_again(manifest, table, *site)) {
    StopSignals signals;
    manifest.libraries = {identity};
    prove_obedience(table,
                    {*site, manifest, out / "proof", [&](Plan plan, const RunDirectory& trial) {
                       plan.purpose = "checking the library's file";
                       plan.experiment.budget_ns = 0;
                       if (const auto stopped = run_campaign(plan, *site, trial, signals)) {
                         throw MachineError(*stopped);
                       }
                     }});
  }
  if (options.any_bits) table.notes.emplace_back("Give `collscope exec` --any-bits too");
  if (std::ranges::any_of(manifest.cases,
                          [](const Case& it) { return it.call.background.is_busy(); })) {
    table.notes.emplace_back("The run had background traffic, and the gains are those under it");
  }
  publish(table, catalogue, out / "tuning");
  return table;
}

}  // namespace collscope
