#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/views.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tune/recheck.hpp"
#include "tune/tuning_plan.hpp"
#include "tune/tuning_run.hpp"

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
  print_tuning(derive_tuning(RunDirectory(tune.from), library, options.site, tuning, out), out,
               display);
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
  print_tuning(recheck_tuning(source, target, choose_site_config(options.site), tuning,
                              options.experiment.read().method.timeout_ns),
               options.out.empty() ? tune.recheck : options.out, display);
  return exit_done;
}

}  // namespace

int tune_and_report(const PreparedRun& prepared, Display display) {
  const RunDirectory& run = prepared.run;
  StopSignals signals;
  const std::optional<DecisionTable> table = finish_tuning(prepared, signals);
  const Summary summary = summarise(run);
  if (table) print_tuning(*table, run.path(), display);
  write_summary_csv(run, summary);
  return !table ? exit_stopped : summary.has_failures() ? exit_failed : exit_done;
}

int tune_command(const TuneOptions& tune, const RunOptions& options, Display display) {
  const TuningOptions tuning{parse_margin(tune.margin), tune.commutative, tune.any_bits,
                             !tune.no_preload};
  if (!tune.from.empty()) return tune_from(tune, tuning, options, display);
  if (!tune.recheck.empty()) return recheck(tune, tuning, options, display);
  const Experiment experiment = for_tuning(options.experiment.read());
  std::optional<Workload> workload;
  if (!tune.workload.sources.empty()) {
    workload = load_workload(tune.workload);
    for (const std::string& note : workload->header.notes) spdlog::info("{}", note);
  }
  const auto [prepared, manifest] =
      prepare_tuning(options, tune.submit, experiment, workload ? &*workload : nullptr, tuning);
  workload.reset();
  const auto create = [&run = prepared.run, &stored = manifest] { run.create(stored); };
  if (tune.submit) return queue_and_report(prepared, History(manifest), options, display, create);
  require_capacity(prepared);
  create();
  spdlog::info("tuning among {} in {}",
               plural(std::ssize(prepared.plan.cases) - std::ssize(prepared.plan.skipped), "case"),
               prepared.run.path().string());
  return tune_and_report(prepared, display);
}

}  // namespace collscope
