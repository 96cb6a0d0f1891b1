// `run`, `submit` and `resume`.
#include <algorithm>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "driver/run_driver.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"

namespace collscope {
namespace {

// Carries out what the run lacks, prints its table, and returns the exit code.
int measure_and_report(const PreparedRun& prepared, Display display) {
  const auto& [site, plan, run] = prepared;
  // Held to the end, so that a repeated signal does not cost the table.
  StopSignals signals;
  const std::optional<std::string> stopped = execute_plan(plan, site, run, signals);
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

}  // namespace

int queue_and_report(const PreparedRun& prepared, const History& history, const RunOptions& options,
                     Display display, const std::function<void()>& store) {
  const std::vector<BatchScript> scripts = prepare_scripts(prepared, history, options);
  if (scripts.empty()) spdlog::info("nothing is left to submit");
  if (options.dry_run) {
    for (const BatchScript& script : scripts) {
      print((&script == scripts.data() ? "" : "\n") + script.text);
    }
    return exit_done;
  }
  const fs::path& directory = prepared.run.path();
  Table table{{"job", "nodes", "log"}};
  for (const SubmittedJob& job : queue_scripts(prepared, scripts, options.job, store)) {
    table.rows.push_back({job.id, std::int64_t{job.nodes}, (directory / job.log).string()});
  }
  if (scripts.empty()) return exit_done;
  print(render(table, display.format));
  spdlog::info("next: collscope show {} --follow", shell_quote(directory.string()));
  return exit_done;
}

int run_command(const RunOptions& options, Display display) {
  const PreparedRun prepared = prepare_run(options, {});
  const auto& [site, plan, run] = prepared;
  run.require_unused();
  require_capacity(prepared);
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

int resume_command(const fs::path& directory, const ResumeOptions& resume, RunOptions options,
                   Display display) {
  const RunDirectory run(directory);
  if (resume.submit) options.job = with_earlier_options(options.job, run);
  const Manifest manifest = run.read_measured_manifest("resume");
  const Resumption left = plan_resumption(
      run, manifest, site_of_run(manifest, options, resume.submit), resume, options);
  if (left.prepared.plan.is_adaptive && (!resume.submit || is_tuned(run))) {
    return tune_and_report(left.prepared, display);
  }
  const auto store = [&] {
    if (left.new_manifest) run.write_manifest(*left.new_manifest);
  };
  if (resume.submit) return queue_and_report(left.prepared, left.history, options, display, store);
  store();
  const int exit_code = measure_and_report(left.prepared, display);
  if (left.too_large.empty()) return exit_code;
  spdlog::error("the cases of {} need a larger allocation; resume inside one, or add --submit",
                fmt::join(left.too_large, " and of "));
  return exit_stopped;
}

}  // namespace collscope
