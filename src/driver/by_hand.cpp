#include "driver/by_hand.hpp"

#include <algorithm>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/run_lock.hpp"
#include "host/environment.hpp"
#include "model/algorithm_id.hpp"
#include "model/helper_ranks.hpp"
#include "plan/forecast.hpp"
#include "results/history.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace collscope::driver {
namespace {

site::JobShape choose_shape(const std::vector<site::JobShape>& asked, const Placement& world) {
  std::vector<std::string> sizes;
  for (const site::JobShape shape : asked) {
    if (fits(shape, world)) return shape;
    sizes.push_back(describe(shape));
  }
  throw InputError(fmt::format(
      "the experiment asks for {}, but this launch has {} on {}; give mpirun that count{}",
      fmt::join(sizes, " or "), support::plural(world.ranks(), "rank"),
      support::plural(world.nodes(), "node"),
      world.ranks() == 1 ? ", and check that it belongs to the runner's MPI library" : ""));
}

// A launch by hand sets its ranks aside for all of its cases.
HelperRanks helpers_of(const config::Experiment& e, const site::Site& site, int ranks) {
  std::set<HelperRanks> kinds;
  for (const Background& it : e.values(&Call::background))
    kinds.insert(HelperRanks::of({{.background = it}, ""}));
  const auto may_offload = [](const std::string& pattern) {
    return pattern.find('@') != std::string::npos || abilities_of(pattern).needs_own_launch;
  };
  if (std::ranges::any_of(e.algorithms, may_offload)) {
    for (const plan::Batch& batch : plan::make_plan(e, plan::job_shapes_of(e, ranks), site).batches)
      kinds.insert(batch.helpers);
  }
  kinds.erase(HelperRanks{});
  if (kinds.size() > 1)
    throw InputError(
        "a launch sets ranks aside in one way, and the experiment has several; use `collscope "
        "run`");
  return kinds.empty() ? HelperRanks{} : *kinds.begin();
}

// Before MPI starts, only the launcher can say.
bool is_on_one_node() {
  const auto are_equal = [](const char* a, const char* b) {
    return host::environment_variable(a) == host::environment_variable(b);
  };
  if (host::environment_variable("OMPI_COMM_WORLD_SIZE")) {
    return are_equal("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE");
  }
  if (host::environment_variable("MPI_LOCALNRANKS"))
    return are_equal("PMI_SIZE", "MPI_LOCALNRANKS");
  return host::environment_variable("SLURM_STEP_NUM_NODES").value_or("1") == "1";
}

std::vector<AppliedSetting> settings_of_launch(const config::Experiment& e,
                                               const Catalogue& catalogue) {
  for (const auto& [name, values] : e.settings) {
    if (name == "binding") {
      throw InputError(
          "settings: binding is the launcher's to set; give mpirun its flag, or use `collscope "
          "run`");
    }
    if (values.size() > 1 && !catalogue.varies_within_launch(name)) {
      throw InputError(
          fmt::format("settings: a launch has one value of {0}; choose it with --settings {0}={1}, "
                      "or use `collscope run`",
                      name, support::shell_quote(values.front())));
    }
  }
  const config::ResolvedSettings resolved = config::resolve_settings(
      config::combinations_of(e.settings).front(), catalogue, is_on_one_node() ? 1 : 2);
  if (resolved.refusal) throw InputError("settings: " + *resolved.refusal);
  return resolved.of_launch;
}

// Launches may share a run only if they measure the same thing in the same way. Libraries and
// settings, like rank counts, may differ from launch to launch.
void require_same_run(const results::Manifest& manifest, config::Experiment experiment,
                      const results::LibraryIdentity& library, const results::RunDirectory& run) {
  config::Experiment earlier = config::parse_experiment(manifest.experiment, "manifest");
  if (!experiment.seed) experiment.seed = manifest.seed;
  experiment.libraries = earlier.libraries;
  experiment.settings = earlier.settings;
  const char* other = nullptr;
  const auto known =
      std::ranges::find(manifest.libraries, library.name, &results::LibraryIdentity::name);
  if (known != manifest.libraries.end() && *known != library) other = "MPI library";
  if (support::to_text(to_json(earlier)) != support::to_text(to_json(experiment)))
    other = "experiment";
  if (other == nullptr) return;
  throw InputError(fmt::format(
      "{} holds a run of another {}, and results are never overwritten; choose another --out",
      run.path().string(), other));
}

// Adds what the manifest lacks of a plan, and returns the ids of the plan's cases.
std::vector<int> merge(results::Manifest& manifest, const plan::Plan& plan,
                       const results::LibraryIdentity& library) {
  if (std::ranges::count(manifest.libraries, library) == 0) manifest.libraries.push_back(library);
  std::map<Case, int> id_of;
  for (int id = 0; id < std::ssize(manifest.cases); ++id) id_of[manifest.cases[id]] = id;
  std::vector<int> ids;
  for (const Case& which : plan.cases) {
    const auto [entry, is_new] = id_of.try_emplace(which, manifest.cases.size());
    if (is_new) manifest.cases.push_back(which);
    const auto skipped = plan.skipped.find(static_cast<int>(ids.size()));
    if (skipped != plan.skipped.end()) manifest.skipped[entry->second] = skipped->second;
    ids.push_back(entry->second);
  }
  return ids;
}

}  // namespace

bool fits(site::JobShape shape, const Placement& world) {
  const int per_node = shape.ranks_per_node;
  return shape.ranks == world.ranks() &&
         (per_node == 0 ||
          (world.fewest_members() == per_node && world.nodes() * per_node == world.ranks()));
}

void apply_settings_by_hand(const config::Experiment& experiment,
                            const std::function<Catalogue()>& read_catalogue) {
  constexpr const char* applied_mark = "COLLSCOPE_SETTINGS_APPLIED";
  if (experiment.settings.empty() || host::environment_variable(applied_mark)) return;
  // Reading the catalogue makes the library read its environment, so from here on it must restart.
  try {
    const Catalogue catalogue = read_catalogue();
    config::check_raw_settings(experiment.settings, {&catalogue});
    for (const AppliedSetting& setting : settings_of_launch(experiment, catalogue)) {
      for (const auto& [name, value] : setting.variables) setenv(name.c_str(), value.c_str(), 1);
    }
    setenv(applied_mark, "yes", 1);
  } catch (const InputError&) {
    setenv(applied_mark, "no", 1);  // ordering the launch finds the mistake again
  }
  host::restart_program();
}

results::LaunchDirectory order_launch_by_hand(config::Experiment experiment, const site::Site& site,
                                              const Placement& world, bool observes,
                                              const results::RunDirectory& run) {
  site::require_no_tuning_module();
  const site::Library& library = site.libraries.front();
  if (!experiment.libraries.empty() &&
      std::ranges::count(experiment.libraries, library.name) == 0) {
    throw InputError(fmt::format(
        "the experiment asks for {0}, and this runner is for {1}; start collscope-runner-{2}",
        fmt::join(experiment.libraries, " or "), library.name, experiment.libraries.front()));
  }
  const HelperRanks helpers =
      observes ? HelperRanks{} : helpers_of(experiment, site, world.ranks());
  const Placement computing = world.among(helpers.computing_ranks(world));
  const std::vector<site::JobShape> asked = plan::job_shapes_of(experiment, computing.ranks());
  const site::JobShape shape = choose_shape(asked, computing);
  plan::Plan plan = plan::make_plan(experiment, asked, site);
  results::LaunchOrder order{
      0, world.ranks(), {}, settings_of_launch(experiment, library.catalogue)};
  for (const Case& which : plan.cases) {
    if (!plugin_symbol(which).empty()) support::find_symbol(which.file, plugin_symbol(which));
  }
  if (!run.has_manifest()) run.create(plan::manifest_of(plan, site));

  const ManifestLock lock(run);
  results::Manifest manifest = run.read_measured_manifest("add launches to");
  const results::LibraryIdentity identity = plan::identity_of(library);
  require_same_run(manifest, std::move(experiment), identity, run);
  const std::size_t known = manifest.cases.size();
  const std::vector<int> ids = merge(manifest, plan, identity);
  if (manifest.cases.size() > known) run.write_manifest(manifest);

  const results::History history = results::read_history(run, manifest);
  std::vector<int> positions;
  for (const plan::Batch& batch : plan.batches) {
    if (site::JobShape::of(plan.cases[batch.cases.front()].call) != shape ||
        batch.observes != observes)
      continue;
    for (const int position : batch.cases) {
      const results::CaseHistory& past = history.cases[ids[position]];
      if (observes && past.is_settled()) continue;
      order.cases.push_back(ids[position]);
      positions.push_back(position);
      // Launches of other libraries and settings count their own rounds, so that they pair up.
      if (!observes && !past.rounds.empty()) {
        order.round = std::max(order.round, past.rounds.rbegin()->first);
      }
    }
  }
  if (!observes) {
    ++order.round;
    // The plan numbers its cases by itself.
    results::History own = history;
    own.cases.clear();
    for (const int id : ids) own.cases.push_back(history.cases[id]);
    plan::refine_forecasts(plan, own);
    order.advice = plan::advice_for(plan, own, positions);
  }
  if (const std::optional<site::Allocation> job = site::current_slurm_job()) {
    order.job_id = job->id;
    order.job_nodes = job->node_list;
  }
  order.helpers = helpers;
  order.gpu_library = history.gpu_library;
  results::LaunchDirectory launch = run.add_launch();
  launch.write_order(order);
  return launch;
}

}  // namespace collscope::driver
