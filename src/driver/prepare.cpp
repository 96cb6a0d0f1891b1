#include "driver/prepare.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "host/environment.hpp"
#include "host/system_info.hpp"
#include "plan/forecast.hpp"
#include "plan/preflight.hpp"
#include "site/modules.hpp"
#include "support/file_errors.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

void warn_of_shortages(const Plan& plan, const Site& site) {
  std::optional<JobShape> oversubscribed;
  int nodes = 0;
  double node_bytes = 0;
  for (const Batch& batch : plan.batches) {
    if (site.oversubscribes(batch.footprint())) oversubscribed = batch.job_shape;
    const int own_nodes = site.nodes_for(batch.footprint());
    nodes = std::max(nodes, own_nodes);
    if (batch.memory == Memory::device) continue;
    const int sharers = (batch.job_shape.ranks + own_nodes - 1) / own_nodes;
    node_bytes =
        std::max(node_bytes, static_cast<double>(peak_buffer_bytes(plan, batch)) * sharers);
  }
  if (oversubscribed) {
    spdlog::warn("{} on {} is oversubscribed: results are checked, but the times mean little",
                 plural(oversubscribed->ranks, "rank"),
                 plural(Count{site.cores} * site.nodes_for(*oversubscribed), "core"));
  }
  if (site.is_queue || site.job) return;
  if (nodes > site.nodes) {
    spdlog::warn(
        "the experiment needs {}, and there {} here; run it inside an allocation, or submit it",
        plural(nodes, "node"), site.nodes == 1 ? "is one" : fmt::format("are {}", site.nodes));
  }
  if (const auto free_bytes = static_cast<double>(free_memory_bytes()); node_bytes > free_bytes) {
    spdlog::warn(
        "the largest buffers need up to {} on a node, and this one has {} free; cases that do not "
        "fit are skipped",
        format_rough_size(node_bytes), format_rough_size(free_bytes));
  }
}

void warn_of_doubtful_jobs(const Plan& plan, const Site& site, const JobOptions& job) {
  const SiteConfig& config = site.config;
  std::vector<std::string> names;
  for (const Partition& partition : config.partitions) names.push_back(partition.name);
  if (!names.empty() && !config.partition.empty() &&
      std::ranges::count(names, config.partition) == 0) {
    spdlog::warn("site {} does not describe a partition {}; {}", config.name, config.partition,
                 suggest(config.partition, names));
  }
  int ranks_on_gpus = 0;
  for (const Batch& batch : plan.batches) {
    if (batch.memory == Memory::device) {
      ranks_on_gpus = std::max(ranks_on_gpus, site.ranks_per_node(batch.job_shape));
    }
  }
  const auto asks_for_gpus = [](const std::string& flag) {
    return flag.find("gpu") != std::string::npos;
  };
  const int gpus = config.node_shape().gpus_per_node;
  if (ranks_on_gpus > gpus && std::ranges::none_of(job.flags, asks_for_gpus) &&
      std::ranges::none_of(config.sbatch_flags, asks_for_gpus)) {
    spdlog::warn(
        "device cases put {} on a node, and the jobs ask for {}; choose another --partition, or "
        "fewer ranks",
        plural(ranks_on_gpus, "rank"), plural(gpus, "GPU"));
  }
}

Site site_for(const RunOptions& options, const Experiment& experiment, Intent intent) {
  SiteConfig config = options.job.applied_to(
      choose_site_config(options.site, intent.for_queue ? "slurm" : "local"));
  try {
    return detect_site(config, experiment.libraries, intent.for_queue);
  } catch (const ModuleError& error) {
    if (!intent.is_preview) throw;
    spdlog::warn("going on without the site's modules, as a run would not: {}", error.what());
  }
  config.common.modules.clear();
  for (LibraryConfig& library : config.libraries) library.modules.clear();
  return detect_site(config, experiment.libraries, intent.for_queue);
}

// A variable of a library that the run does not use only skips cases, unless it is misspelt.
void check_foreign_settings(const Experiment& experiment, const Site& site) {
  for (const LibraryConfig& other : available_libraries(site.config)) {
    const char* prefix = other.name == "openmpi" ? "OMPI_MCA_" : "MPIR_CVAR_";
    const auto is_its_own = [&](const SettingAxis& axis) { return axis.name.starts_with(prefix); };
    const auto is_of_its_family = [&](const Library& used) {
      return name_of(used.catalogue.family) == other.name;
    };
    if ((other.name != "openmpi" && other.name != "mpich") ||
        std::ranges::none_of(experiment.settings, is_its_own) ||
        std::ranges::any_of(site.libraries, is_of_its_family)) {
      continue;
    }
    try {
      const Catalogue catalogue = load_library(other).catalogue;
      check_raw_settings(experiment.settings, {&catalogue});
    } catch (const MachineError&) {
      continue;  // it does not run here, and was not asked for
    }
  }
}

}  // namespace

PreparedRun prepare_run(const RunOptions& options, Intent intent) {
  const Experiment experiment = options.experiment.read();
  return prepare_run(options, intent, experiment, [&](const Site& site) {
    return make_plan(experiment, job_shapes_of(experiment, site.default_ranks()), site);
  });
}

PreparedRun prepare_run(const RunOptions& options, Intent intent, const Experiment& experiment,
                        const std::function<Plan(const Site&)>& plan_for) {
  Site site = site_for(options, experiment, intent);
  check_foreign_settings(experiment, site);
  Plan plan = plan_for(site);
  check_with_runners(plan, site);

  if (site.config.untested) {
    spdlog::warn(
        "site {} is written from public facts and untested there; check it with `collscope doctor` "
        "in a small allocation",
        site.config.name);
  }
  for (const std::string& warning : plan.warnings) spdlog::warn("{}", warning);
  warn_of_shortages(plan, site);
  if (site.is_queue) warn_of_doubtful_jobs(plan, site, options.job);
  return {std::move(site), std::move(plan),
          RunDirectory(options.out.empty() ? default_output_directory(experiment)
                                           : fs::path(options.out))};
}

void require_capacity(const PreparedRun& prepared) {
  const auto& [site, plan, run] = prepared;
  site.require_launchable();
  for (const Batch& batch : plan.batches) {
    if (!site.job || site.nodes_for(batch.footprint()) <= site.nodes) continue;
    throw InputError(fmt::format(
        "the experiment needs {}, and job {} has {}; ask for more, or use `collscope submit`",
        describe(batch.job_shape), site.job->id, plural(site.nodes, "node")));
  }
}

std::vector<BatchScript> prepare_scripts(const PreparedRun& prepared, const History& history,
                                         const RunOptions& options) {
  const auto& [site, plan, run] = prepared;
  if (std::ranges::any_of(plan.batches, &Batch::simulated)) {
    throw InputError(
        "a simulation is one process, and needs no batch job; use `collscope run` or `resume`");
  }
  const SiteConfig& config = site.config;
  if (config.needs_account && config.account.empty() && !environment_variable("SBATCH_ACCOUNT")) {
    const std::string lack =
        config.name + " charges jobs to an account; give --account, or export COLLSCOPE_ACCOUNT";
    if (!options.dry_run) throw InputError(lack);
    spdlog::warn("{}", lack);
  }
  return write_batch_scripts(plan, site, history, run, options.job);
}

std::vector<SubmittedJob> queue_scripts(const PreparedRun& prepared,
                                        const std::vector<BatchScript>& scripts,
                                        const JobOptions& job, const std::function<void()>& store) {
  for (const Library& library : prepared.site.libraries) library.require_launcher();
  test_scripts(scripts);
  store();
  if (scripts.empty()) return {};
  try {
    return submit_scripts(scripts, job, prepared.run);
  } catch (const FullDiskError& error) {
    throw MachineError(fmt::format("{}\n`collscope resume {} --submit` then queues what is left",
                                   error.what(), shell_quote(prepared.run.path().string())));
  }
}

}  // namespace collscope
