// `run` and `submit`.
#include <algorithm>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/prepare.hpp"
#include "driver/jobs/queue.hpp"
#include "driver/run_driver.hpp"
#include "host/environment.hpp"
#include "support/exit_code.hpp"
#include "support/file_errors.hpp"
#include "support/text.hpp"

namespace collscope {

void require_launchable(const Site& site) {
  for (const Library& library : site.libraries) library.require_launcher();
  const auto simulates = [](const Library& library) { return library.catalogue.is_simulated(); };
  if (!site.is_queue || std::ranges::all_of(site.libraries, simulates)) return;
  throw MachineError(fmt::format(
      "site {} launches with srun, and this is not an allocation; run this inside salloc, or use "
      "`collscope submit` (to finish a run, `collscope resume --submit`)",
      site.profile.name));
}

int measure_and_report(const PreparedRun& prepared, Display display) {
  const auto& [site, plan, run] = prepared;
  // Held to the end, so that a repeated signal does not cost the table.
  StopSignals signals;
  const std::optional<std::string> stopped = run_campaign(plan, site, run, signals);
  const Summary summary = summarise(run);
  const std::string directory = shell_quote(run.path().string());
  print_summary(summary, display);
  if (stopped) {
    spdlog::error(
        "{}\nWhat was measured is kept; `collscope resume {}` does the rest{}", *stopped, directory,
        plan.experiment.budget_ns > 0 ? ", with that budget again unless you add --budget 0s" : "");
  }
  write_summary_csv(run, summary);
  if (stopped) return exit_stopped;
  if (std::ranges::count(summary.rows, Status::ok, &Row::status) > 0) {
    spdlog::info("next: collscope {1} {0}, or collscope show {0} --all", directory,
                 summary.method.phases ? "explain" : "plot");
  }
  return summary.has_failures() ? exit_failed : exit_done;
}

int queue_and_report(const PreparedRun& prepared, const History& history, const RunOptions& options,
                     Display display, const std::function<void()>& create) {
  const auto& [site, plan, run] = prepared;
  if (std::ranges::any_of(plan.batches, &Batch::simulated)) {
    throw InputError(
        "a simulation is one process, and needs no batch job; use `collscope run` or `resume`");
  }
  const SiteConfig& profile = site.profile;
  if (profile.needs_account && profile.account.empty() && !environment_variable("SBATCH_ACCOUNT")) {
    const std::string lack =
        profile.name + " charges jobs to an account; give --account, or export COLLSCOPE_ACCOUNT";
    if (!options.dry_run) throw InputError(lack);
    spdlog::warn("{}", lack);
  }
  const std::vector<BatchScript> scripts =
      write_batch_scripts(plan, site, history, run, options.job);
  if (scripts.empty()) spdlog::info("nothing is left to submit");
  if (options.dry_run) {
    for (const BatchScript& script : scripts) {
      print((&script == scripts.data() ? "" : "\n") + script.text);
    }
    return exit_done;
  }
  for (const Library& library : site.libraries) library.require_launcher();
  test_scripts(scripts);
  create();
  if (scripts.empty()) return exit_done;
  Table table{{"job", "nodes", "log"}};
  try {
    for (const SubmittedJob& job : submit_scripts(scripts, options.job, run)) {
      table.rows.push_back({job.id, std::int64_t{job.nodes}, (run.path() / job.log).string()});
    }
  } catch (const FullDiskError& error) {
    throw MachineError(fmt::format("{}\n`collscope resume {} --submit` then queues what is left",
                                   error.what(), shell_quote(run.path().string())));
  }
  print(render(table, display.format));
  spdlog::info("next: collscope show {} --follow", shell_quote(run.path().string()));
  return exit_done;
}

void require_room(const PreparedRun& prepared) {
  const auto& [site, plan, run] = prepared;
  require_launchable(site);
  for (const Batch& batch : plan.batches) {
    if (!site.job || site.nodes_for(batch.footprint()) <= site.nodes) continue;
    throw InputError(fmt::format(
        "the experiment needs {}, and job {} has {}; ask for more, or use `collscope submit`",
        describe(batch.allocation), site.job->id, plural(site.nodes, "node")));
  }
}

int run_command(const RunOptions& options, Display display) {
  const PreparedRun prepared = prepare_run(options, {});
  const auto& [site, plan, run] = prepared;
  run.require_unused();
  require_room(prepared);
  run.create(manifest_of(plan, site));
  spdlog::info("measuring {} into {}", plural(std::ssize(plan.cases), "case"), run.path().string());
  return measure_and_report(prepared, display);
}

int submit_command(const RunOptions& options, Display display) {
  const PreparedRun prepared =
      prepare_run(options, {.for_queue = true, .is_preview = options.dry_run});
  prepared.run.require_unused();
  const Manifest manifest = manifest_of(prepared.plan, prepared.site);
  return queue_and_report(prepared, History(manifest), options, display,
                          [&] { prepared.run.create(manifest); });
}

}  // namespace collscope
