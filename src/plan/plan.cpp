#include "plan/plan.hpp"

#include <algorithm>
#include <cctype>
#include <random>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "config/portable_settings.hpp"
#include "host/system_info.hpp"
#include "model/algorithm_id.hpp"
#include "plan/forecast.hpp"
#include "plan/shared_launches.hpp"
#include "support/random.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope::plan {
namespace {

std::uint64_t hash_of_file(const fs::path& file) {
  return support::hash_of(support::read_text_file(file));
}

class Packer {
 public:
  Packer(Plan& plan, const site::Site& site) : plan_(plan), site_(site) {}

  void pack() {
    for (int id = 0; id < std::ssize(plan_.cases); ++id) {
      const Case& which = plan_.cases[id];
      const Catalogue::Entry* entry = plan_.skipped.contains(id) ? nullptr : entry_of(which);
      if (entry != nullptr) shared_[which.library].add(*entry, which.call.mode);
    }
    for (int id = 0; id < std::ssize(plan_.cases); ++id) {
      if (!plan_.skipped.contains(id)) place(id);
    }

    std::ranges::for_each(plan_.batches, [&](Batch& it) { size_symmetric_heap(it); });
    plan_.batches.insert(plan_.batches.end(), observing_.begin(), observing_.end());
    model_forecasts(plan_, site_);
  }

 private:
  const config::ResolvedSettings& resolved(const Case& which, int nodes) {
    const auto [entry, is_new] = resolved_.try_emplace({which.library, which.settings, nodes > 1});
    if (is_new) {
      entry->second =
          config::resolve_settings(which.settings, site_.library(which.library).catalogue, nodes);
    }
    return entry->second;
  }

  // Null unless the algorithm may need variables of its own.
  const Catalogue::Entry* entry_of(const Case& which) const {
    const Abilities& abilities = abilities_of(which.algorithm);
    if ((!abilities.is_forced || abilities.needs_device) && !abilities.needs_own_launch)
      return nullptr;
    return site_.library(which.library).catalogue.find(which.call.collective, which.algorithm);
  }

  // The untimed pass has the variables of the timed launch, and those that let it see.
  void place_in_untimed_pass(int id, Batch prototype) {
    const Case& which = plan_.cases[id];
    const Catalogue& catalogue = site_.library(which.library).catalogue;
    prototype.job_shape = site::JobShape::of(which.call);
    prototype.helpers = {};
    prototype.observes = true;
    const auto add = std::back_inserter(prototype.forcing);
    std::ranges::copy(catalogue.forcing_environment, add);
    if (prototype.job_shape.ranks > plan_.experiment.method.traffic_ranks) {
      prototype.forcing.push_back(fmt::format("{}=1", large_launch_variable));
    } else {
      std::ranges::copy(catalogue.observing_environment, add);
    }
    batch_like(prototype, false, observing_).cases.push_back(id);
  }

  void size_symmetric_heap(Batch& batch) const {
    constexpr Count spare_bytes = 64 << 20;
    if (AlgorithmId(plan_.cases[batch.cases.front()].algorithm).family != "shmem") return;
    batch.forcing.push_back(
        fmt::format("SHMEM_SYMMETRIC_HEAP_SIZE={}M",
                    (3 * peak_buffer_bytes(plan_, batch) + spare_bytes) >> 20U));
  }

  // Nothing if the nodes would be unequal.
  std::optional<site::JobShape> with_helpers(site::JobShape job_shape, HelperRanks helpers) const {
    if (helpers.is_empty()) return job_shape;
    const int nodes = site_.nodes_for(job_shape);
    if (job_shape.ranks % nodes != 0) return std::nullopt;
    const int per_node = job_shape.ranks / nodes + helpers.on_each_of(nodes);
    const Count ranks = Count{per_node} * (nodes + helpers.nodes);
    if (ranks > support::max_ranks)
      throw InputError("with those that are set aside, the ranks exceed the limit of 2^20");
    const site::JobShape whole{static_cast<int>(ranks), per_node};
    if (helpers.role == HelperRanks::Role::background && whole.ranks - job_shape.ranks < 2) {
      throw InputError(
          "background: its traffic takes at least two ranks; raise its ranks or nodes");
    }
    return whole;
  }

  void place(int id) {
    const Case& which = plan_.cases[id];
    const Catalogue& catalogue = site_.library(which.library).catalogue;
    const site::JobShape job_shape = site::JobShape::of(which.call);
    const config::ResolvedSettings& settings = resolved(which, site_.nodes_for(job_shape));
    const HelperRanks helpers = HelperRanks::of(which);
    const std::optional<site::JobShape> whole = with_helpers(job_shape, helpers);
    if (settings.refusal || !whole) {
      plan_.skipped[id] = settings.refusal.value_or(
          "further ranks need equal nodes; give nodes and ranks_per_node");
      return;
    }
    const Abilities& abilities = abilities_of(which.algorithm);
    const bool is_forced = abilities.is_forced && !abilities.needs_device;
    const bool needs_forcing = is_forced || !settings.of_case.empty();
    const bool is_apart = !catalogue.forcing_changes_default.empty();
    Batch prototype{*whole, which.library, settings.of_launch};
    if (const Catalogue::Entry* entry = entry_of(which)) {
      prototype.forcing = shared_[which.library].environment_of(*entry, which.call.mode);
      prototype.has_own_variables = is_forced && !prototype.forcing.empty();
    }
    prototype.memory = which.call.memory;
    prototype.helpers = helpers;
    prototype.simulated = catalogue.is_simulated();
    prototype.start_up_ns = estimate_start_up_ns(site_, prototype.footprint());
    Batch& batch = batch_like(prototype, needs_forcing && is_apart, plan_.batches);
    batch.cases.push_back(id);
    if (needs_forcing && batch.forcing.empty()) batch.forcing = catalogue.forcing_environment;
    if (needs_forcing && is_apart) {
      warn(catalogue.forcing_changes_default +
           ", so mpi/* runs in launches apart from the default");
    }

    // The untimed pass needs forcing, so it cannot see a default that forcing changes.
    const bool is_observable = abilities.observed == Abilities::Observed::by_log
                                   ? which.call.ranks > 1 && which.call.mode == Mode::blocking &&
                                         is_mpi_collective(which.call.collective)
                                   : abilities.observed == Abilities::Observed::by_traffic &&
                                         can_observe(catalogue.family, which.call) &&
                                         (is_forced || !is_apart);
    if (is_observable && plan_.experiment.method.observe) place_in_untimed_pass(id, prototype);
  }

  Batch& batch_like(const Batch& prototype, bool apart, std::vector<Batch>& batches) {
    const auto [entry, is_new] = position_.try_emplace(
        {prototype.job_shape, prototype.library, prototype.settings, prototype.forcing,
         prototype.memory, prototype.observes, apart, prototype.helpers},
        batches.size());
    return is_new ? batches.emplace_back(prototype) : batches[entry->second];
  }

  void warn(const std::string& warning) {
    if (std::ranges::count(plan_.warnings, warning) == 0) plan_.warnings.push_back(warning);
  }

  Plan& plan_;
  const site::Site& site_;
  std::vector<Batch> observing_;
  std::map<std::string, SharedLaunches> shared_;
  std::map<std::tuple<std::string, Settings, bool>, config::ResolvedSettings> resolved_;
  std::map<std::tuple<site::JobShape, std::string, std::vector<AppliedSetting>,
                      std::vector<std::string>, Memory, bool, bool, HelperRanks>,
           std::size_t>
      position_;
};

}  // namespace

Plan make_plan(config::Experiment experiment, const std::vector<site::JobShape>& job_shapes,
               const site::Site& site) {
  Expansion expansion = expand_cases(experiment, job_shapes, site);
  return make_plan(std::move(experiment), std::move(expansion), site);
}

Plan make_plan(config::Experiment experiment, Expansion expansion, const site::Site& site) {
  const std::uint64_t seed = experiment.seed ? *experiment.seed : std::random_device{}();
  experiment.seed = seed;
  Plan plan{std::move(experiment),        seed, std::move(expansion.cases),
            std::move(expansion.skipped), {},   std::move(expansion.warnings)};
  Packer(plan, site).pack();
  return plan;
}

int Plan::rounds() const {
  int most = experiment.method.launches;
  for (const auto& [id, launches] : raised_launches) most = std::max(most, launches);
  return most;
}

Plan restore_plan(const results::Manifest& manifest, const site::Site& site) {
  for (const auto& [name, version, build, simulated, provenance] : manifest.libraries) {
    const Catalogue& now = site.library(name).catalogue;
    if (now.build == build && now.library == version) continue;
    throw InputError(fmt::format(
        "the run was begun with {}, and {} is now {}{}; their times must not be mixed, so load "
        "the old library again or start a new run",
        version, name, now.library == version ? "another build of " : "", now.library));
  }
  for (const auto& [file, hash] : manifest.platforms) {
    if (hash_of_file(file) == hash) continue;
    throw InputError(fmt::format(
        "{} has changed since the run began; put the old platform back, or start a new run", file));
  }
  Plan plan{config::parse_experiment(manifest.experiment, "manifest.json"), manifest.seed,
            manifest.cases, manifest.skipped};
  plan.is_adaptive = !manifest.tuning.is_null();
  for (const auto& [id, steps] : manifest.raised_launches) plan.raised_launches[id] = steps.back();
  Packer(plan, site).pack();
  return plan;
}

results::LibraryIdentity identity_of(const site::Library& library) {
  const Catalogue& catalogue = library.catalogue;
  return {library.name, catalogue.library, catalogue.build, catalogue.is_simulated()};
}

results::Manifest manifest_of(const Plan& plan, const site::Site& site) {
  results::Manifest manifest{plan.experiment.name,
                             host::utc_now(),
                             plan.seed,
                             site.libraries.front().catalogue.library,
                             to_json(plan.experiment),
                             to_json(site),
                             plan.cases,
                             {},
                             plan.skipped};
  for (const site::Library& library : site.libraries)
    manifest.libraries.push_back(identity_of(library));
  for (const config::SettingAxis& axis : plan.experiment.settings) {
    for (const std::string& value : axis.values) {
      if (axis.name == "platform" && config::is_platform_file(value)) {
        manifest.platforms[value] = hash_of_file(value);
      }
    }
  }
  return manifest;
}

std::string plain_name(const config::Experiment& experiment) {
  constexpr std::size_t longest_name = 64;
  std::string name = experiment.name.substr(0, longest_name);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  return name;
}

fs::path default_output_directory(const config::Experiment& experiment) {
  const std::string stem =
      fmt::format("results/{}-{}", plain_name(experiment), host::utc_now("%Y%m%d-%H%M%S"));
  fs::path path = stem;
  for (int copy = 2; fs::exists(path); ++copy) path = fmt::format("{}-{}", stem, copy);
  return path;
}

host::Command launch_command(const site::Site& site, const Batch& batch,
                             const results::LaunchDirectory& launch) {
  site::LaunchRequest request{batch.job_shape,
                              "",
                              config::environment_of(batch.settings),
                              {"--launch", fs::absolute(launch.path()).string()},
                              batch.memory == Memory::device};
  request.environment.insert(request.environment.end(), batch.forcing.begin(), batch.forcing.end());
  for (const AppliedSetting& setting : batch.settings) {
    if (setting.name == "binding") request.binding = setting.value;
  }
  if (batch.votes) request.environment.push_back(fmt::format("{}=1", voting_variable));
  if (batch.observes) request.arguments.emplace_back("--observe-only");
  return site::launcher_command(site, site.library(batch.library), request);
}

std::string describe(const Batch& batch, const site::Site& site) {
  std::string text = describe(batch.job_shape);
  constexpr std::array roles{"", ", with agents", ", with reducers", ", with background ranks"};
  text += roles.at(static_cast<std::size_t>(batch.helpers.role));
  if (batch.memory == Memory::device) text += ", device memory";
  if (site.libraries.size() > 1) text += ", " + batch.library;
  for (const AppliedSetting& setting : batch.settings) {
    text += fmt::format(", {}={}", setting.name, setting.value);
  }
  return text;
}

}  // namespace collscope::plan
