#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/prepare.hpp"
#include "cli/tuning_view.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tune/entries.hpp"
#include "tune/from_run.hpp"
#include "tune/recheck.hpp"
#include "tune/tuner.hpp"

namespace collscope {
namespace {

double parse_margin(const std::string& text) {
  const double margin = at_place("--margin", [&] { return parse_share(text); });
  if (margin >= 1) {
    throw InputError(fmt::format("--margin {} is no gain to ask for; write it as 3%", text));
  }
  return margin;
}

void print_tuning(const DecisionTable& table, const fs::path& directory, Display display) {
  print(render(table, display));
  if (table.standing == Standing::simulated || (table.rules.empty() && !table.settings_gain))
    return;
  spdlog::info("next: collscope exec --tuning {} -- mpirun -n {} ./your-program",
               shell_quote(directory.string()),
               table.rules.empty() ? 2 : table.rules.front().series.ranks);
}

int tune_from(const TuneOptions& tune, const TuningOptions& tuning, const RunOptions& options,
              Display display) {
  std::map<std::string, std::string> flags = options.experiment.flags;
  const std::string library = flags["libraries"];
  if (flags.size() > 1 || !options.experiment.file.empty()) {
    throw InputError(
        "--from takes the run as it is; of an experiment's keys, give only --libraries");
  }
  const fs::path out = options.out.empty() ? tune.from : options.out;
  for (const fs::path& taken : {out / "tuning", out / "proof"}) {
    if (!fs::exists(fs::symlink_status(taken))) continue;
    throw InputError(fmt::format("{} exists; give another --out, or remove it", taken.string()));
  }
  DecisionTable table;
  try {
    table =
        tune_from_run(RunDirectory(tune.from), library, choose_profile(options.site), tuning, out);
  } catch (...) {
    // This cannot be resumed, so what it has written would only block another attempt.
    std::error_code ignored;
    for (const char* name : {"tuning", "proof"}) fs::remove_all(out / name, ignored);
    throw;
  }
  print_tuning(table, out, display);
  return exit_done;
}

int recheck(const TuneOptions& tune, const TuningOptions& tuning, const RunOptions& options,
            Display display) {
  std::map<std::string, std::string> flags = options.experiment.flags;
  flags.erase("measure.timeout");
  if (!flags.empty() || !options.experiment.file.empty()) {
    throw InputError(
        "--recheck takes the table as it is; of an experiment's keys, give only --timeout");
  }
  const fs::path source = tuning_directory(tune.recheck);
  const fs::path target = options.out.empty() ? source : fs::path(options.out) / "tuning";
  if (!options.out.empty() && fs::exists(target)) {
    throw InputError(fmt::format("{} exists; give another --out, or remove it", target.string()));
  }
  print_tuning(recheck_tuning(source, target, choose_profile(options.site), tuning,
                              options.experiment.read().method.timeout_ns),
               options.out.empty() ? tune.recheck : options.out, display);
  return exit_done;
}

}  // namespace

int tune_and_report(const PreparedRun& prepared, Display display) {
  const auto& [site, plan, run] = prepared;
  StopSignals signals;
  std::optional<DecisionTable> table;
  if (is_tuned(run)) {
    table = read_decision_table(run.path() / "tuning");
  } else {
    try {
      table = run_tuning(site, run, plan.experiment.budget_ns, signals);
    } catch (const MachineError& error) {
      spdlog::error("{}\nWhat was measured is kept; `collscope resume {}` does the rest",
                    error.what(), shell_quote(run.path().string()));
    }
  }
  const Summary summary = summarise(run);
  if (table) print_tuning(*table, run.path(), display);
  write_summary_csv(run, summary);
  return !table ? exit_stopped : summary.has_failures() ? exit_failed : exit_done;
}

bool is_tuned(const RunDirectory& run) {
  return fs::exists(run.path() / "tuning/table.json");
}

int tune_command(const TuneOptions& tune, const RunOptions& options, Display display) {
  TuningOptions tuning{parse_margin(tune.margin), tune.commutative, tune.any_bits,
                       !tune.no_preload};
  if (!tune.from.empty()) return tune_from(tune, tuning, options, display);
  if (!tune.recheck.empty()) return recheck(tune, tuning, options, display);
  Experiment experiment = for_tuning(options.experiment.read());
  std::optional<std::vector<Demand>> demands;
  if (!tune.workload.empty()) {
    const Workload workload = load_workload(tune.shape.options({tune.workload}));
    for (const std::string& note : workload.header.notes) spdlog::info("{}", note);
    demands = demands_of(workload, experiment.values(&Call::memory).front());
    const auto left_out = std::ranges::count_if(
        *workload.ranks.front().events,
        [&](const Event& it) { return !it.is_wait() && !is_tunable(workload.header, it); });
    if (left_out > 0) {
      spdlog::warn(
          "no rule can reach {} of rank 0, which are not tuned: nonblocking or uneven calls, "
          "messages, or the user's own operators",
          plural(left_out, "call"));
    }
  }
  const PreparedRun prepared = prepare_run(
      options, {tune.submit, options.dry_run}, experiment,
      [&](const Site& site) { return make_tuning_plan(experiment, demands, site, tuning); });
  const auto& [site, plan, run] = prepared;
  run.require_unused();
  Manifest manifest = manifest_of(plan, site);
  tuning.grid_cases = static_cast<int>(manifest.cases.size());
  manifest.tuning = to_json(tuning);
  if (tune.submit) {
    return queue_and_report(prepared, History(manifest), options, display,
                            [&] { prepared.run.create(manifest); });
  }
  require_room(prepared);
  run.create(manifest);
  spdlog::info("tuning among {} in {}",
               plural(std::ssize(plan.cases) - std::ssize(plan.skipped), "case"),
               run.path().string());
  return tune_and_report(prepared, display);
}

}  // namespace collscope
