#include "driver/prepare.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "host/environment.hpp"
#include "host/system_info.hpp"
#include "plan/forecast.hpp"
#include "plan/preflight.hpp"
#include "support/file_errors.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::driver {
namespace {

void warn_of_shortages(const plan::Plan& plan, const site::Site& site) {
  std::optional<site::JobShape> oversubscribed;
  int nodes = 0;
  double node_bytes = 0;
  for (const plan::Batch& batch : plan.batches) {
    if (site.oversubscribes(batch.footprint())) oversubscribed = batch.job_shape;
    const int own_nodes = site.nodes_for(batch.footprint());
    nodes = std::max(nodes, own_nodes);
    if (batch.memory == Memory::device) continue;
    const int sharers = (batch.job_shape.ranks + own_nodes - 1) / own_nodes;
    node_bytes =
        std::max(node_bytes, static_cast<double>(plan::peak_buffer_bytes(plan, batch)) * sharers);
  }
  if (oversubscribed) {
    spdlog::warn("{} on {} is oversubscribed: results are checked, but the times mean little",
                 support::plural(oversubscribed->ranks, "rank"),
                 support::plural(Count{site.cores} * site.nodes_for(*oversubscribed), "core"));
  }
  if (site.is_queue || site.job) return;
  if (nodes > site.nodes) {
    spdlog::warn(
        "the experiment needs {}, and there {} here; run it inside an allocation, or submit it",
        support::plural(nodes, "node"),
        site.nodes == 1 ? "is one" : fmt::format("are {}", site.nodes));
  }
  if (const auto free_bytes = static_cast<double>(host::free_memory_bytes());
      node_bytes > free_bytes) {
    spdlog::warn(
        "the largest buffers need up to {} on a node, and this one has {} free; cases that do not "
        "fit are skipped",
        support::format_rough_size(node_bytes), support::format_rough_size(free_bytes));
  }
}

void warn_of_doubtful_jobs(const plan::Plan& plan, const site::Site& site, const JobOptions& job) {
  const config::SiteConfig& config = site.config;
  std::vector<std::string> names;
  for (const config::Partition& partition : config.partitions) names.push_back(partition.name);
  if (!names.empty() && !config.partition.empty() &&
      std::ranges::count(names, config.partition) == 0) {
    spdlog::warn("site {} does not describe a partition {}; {}", config.name, config.partition,
                 support::suggest(config.partition, names));
  }
  int ranks_on_gpus = 0;
  for (const plan::Batch& batch : plan.batches) {
    if (batch.memory == Memory::device) {
      ranks_on_gpus = std::max(ranks_on_gpus, site.ranks_per_node(batch.job_shape));
    }
  }
  const auto asks_for_gpus = [](const std::string& flag) {
    return flag.find("gpu") != std::string::npos;
  };
  const int gpus = config.node_shape().gpus_per_node;
  if (ranks_on_gpus > gpus && std::ranges::none_of(job.flags, asks_for_gpus) &&
      std::ranges::none_of(config.submit_flags, asks_for_gpus)) {
    spdlog::warn(
        "device cases put {} on a node, and the jobs ask for {}; choose another --partition, or "
        "fewer ranks",
        support::plural(ranks_on_gpus, "rank"), support::plural(gpus, "GPU"));
  }
}

site::Site site_for(const RunOptions& options, const config::Experiment& experiment,
                    Intent intent) {
  config::SiteConfig config = options.job.applied_to(
      site::choose_site_config(options.site, intent.for_queue ? "slurm" : "local"));
  try {
    return site::detect_site(config, experiment.libraries, intent.for_queue);
  } catch (const site::ModuleError& error) {
    if (!intent.is_preview) throw;
    spdlog::warn("going on without the site's modules, as a run would not: {}", error.what());
  }
  config.common.modules.clear();
  for (config::LibraryConfig& library : config.libraries) library.modules.clear();
  return site::detect_site(config, experiment.libraries, intent.for_queue);
}

// A variable of a library that the run does not use only skips cases, unless it is misspelt.
void check_foreign_settings(const config::Experiment& experiment, const site::Site& site) {
  for (const config::LibraryConfig& other : site::available_libraries(site.config)) {
    const char* prefix = other.name == "openmpi" ? "OMPI_MCA_" : "MPIR_CVAR_";
    const auto is_its_own = [&](const config::SettingAxis& axis) {
      return axis.name.starts_with(prefix);
    };
    const auto is_of_its_family = [&](const site::Library& used) {
      return name_of(used.catalogue.family) == other.name;
    };
    if ((other.name != "openmpi" && other.name != "mpich") ||
        std::ranges::none_of(experiment.settings, is_its_own) ||
        std::ranges::any_of(site.libraries, is_of_its_family)) {
      continue;
    }
    try {
      const Catalogue catalogue = site::load_library(other, site.config).catalogue;
      config::check_raw_settings(experiment.settings, {&catalogue});
    } catch (const MachineError&) {
      continue;  // it does not run here, and was not asked for
    }
  }
}

}  // namespace

PreparedRun prepare_run(const RunOptions& options, Intent intent) {
  const config::Experiment experiment = options.experiment.read();
  return prepare_run(options, intent, experiment, [&](const site::Site& site) {
    return plan::make_plan(experiment, plan::job_shapes_of(experiment, site.default_ranks()), site);
  });
}

PreparedRun prepare_run(const RunOptions& options, Intent intent,
                        const config::Experiment& experiment,
                        const std::function<plan::Plan(const site::Site&)>& plan_for) {
  site::Site site = site_for(options, experiment, intent);
  check_foreign_settings(experiment, site);
  plan::Plan plan = plan_for(site);
  // A launcher's description may lack what a batch asks of it.
  for (const plan::Batch& batch : plan.batches)
    plan::launch_command(site, batch, results::LaunchDirectory("."));
  plan::check_with_runners(plan, site);

  if (site.config.untested) {
    spdlog::warn(
        "site {} is written from public facts and untested there; check it with `collscope doctor "
        "--rehearse`",
        site.config.name);
  }
  for (const site::Library& library : site.libraries) {
    const config::LauncherConfig& launcher = library.launcher.description;
    if (!launcher.untested || site.config.untested) continue;
    spdlog::warn(
        "the launcher {} is described from its manual, and untested; check it with `collscope "
        "doctor --rehearse`",
        launcher.name);
  }
  if (site.is_queue && site.config.chosen_scheduler().untested && !site.config.untested) {
    spdlog::warn(
        "the scheduler {} is described from its manual, and untested; check it with `collscope "
        "doctor --rehearse`",
        site.config.scheduler);
  }
  for (const std::string& warning : plan.warnings) spdlog::warn("{}", warning);
  warn_of_shortages(plan, site);
  if (site.is_queue) warn_of_doubtful_jobs(plan, site, options.job);
  return {std::move(site), std::move(plan),
          results::RunDirectory(options.out.empty() ? plan::default_output_directory(experiment)
                                                    : fs::path(options.out))};
}

void require_capacity(const PreparedRun& prepared) {
  const auto& [site, plan, run] = prepared;
  site.require_launchable();
  for (const plan::Batch& batch : plan.batches) {
    if (!site.job || site.nodes_for(batch.footprint()) <= site.nodes) continue;
    throw InputError(fmt::format(
        "the experiment needs {}, and job {} has {}; ask for more, or use `collscope submit`",
        describe(batch.job_shape), site.job->id, support::plural(site.nodes, "node")));
  }
}

void require_account(const config::SiteConfig& config, bool is_dry_run) {
  if (!config.needs_account || !config.account.empty() ||
      host::environment_variable("SBATCH_ACCOUNT"))
    return;
  const std::string lack =
      config.name + " charges jobs to an account; give --account, or export COLLSCOPE_ACCOUNT";
  if (!is_dry_run) throw InputError(lack);
  spdlog::warn("{}", lack);
}

std::vector<BatchScript> prepare_scripts(const PreparedRun& prepared,
                                         const results::History& history,
                                         const RunOptions& options) {
  const auto& [site, plan, run] = prepared;
  if (std::ranges::any_of(plan.batches, &plan::Batch::simulated)) {
    throw InputError(
        "a simulation is one process, and needs no batch job; use `collscope run` or `resume`");
  }
  require_account(site.config, options.dry_run);
  return write_batch_scripts(plan, site, history, run, options.job);
}

std::vector<SubmittedJob> queue_scripts(const site::Site& site, const results::RunDirectory& run,
                                        const std::vector<BatchScript>& scripts,
                                        const JobOptions& job, const std::function<void()>& store) {
  for (const site::Library& library : site.libraries) library.require_launcher();
  const config::SchedulerConfig& scheduler = site.config.chosen_scheduler();
  test_scripts(scripts, scheduler);
  store();
  if (scripts.empty()) return {};
  try {
    return submit_scripts(scripts, scheduler, job, run);
  } catch (const support::FullDiskError& error) {
    throw MachineError(fmt::format("{}\n`collscope resume {} --submit` then queues what is left",
                                   error.what(), support::shell_quote(run.path().string())));
  }
}

}  // namespace collscope::driver
