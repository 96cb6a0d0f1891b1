#include "tune/tuning_run.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "driver/resume.hpp"
#include "support/text.hpp"
#include "tune/from_run.hpp"
#include "tune/tuner.hpp"
#include "tune/tuning_plan.hpp"

namespace collscope::tune {

std::pair<driver::PreparedRun, results::Manifest> prepare_tuning(
    const driver::RunOptions& options, bool for_queue, const config::Experiment& experiment,
    const workload::Workload* workload, TuningOptions tuning) {
  std::optional<std::vector<workload::Demand>> demands;
  if (workload != nullptr) {
    demands = workload::demands_of(*workload, experiment.values(&Call::memory).front());
    const auto left_out =
        std::ranges::count_if(*workload->ranks.front().events, [&](const workload::Event& it) {
          return !it.is_wait() && !workload::is_tunable(workload->header, it);
        });
    if (left_out > 0) {
      spdlog::warn(
          "no rule can reach {} of rank 0, which are not tuned: nonblocking or uneven calls, "
          "messages, or the user's own operators",
          support::plural(left_out, "call"));
    }
  }
  driver::PreparedRun prepared = driver::prepare_run(
      options, {for_queue, options.dry_run}, experiment,
      [&](const site::Site& site) { return make_tuning_plan(experiment, demands, site, tuning); });
  prepared.run.require_unused();
  results::Manifest manifest = plan::manifest_of(prepared.plan, prepared.site);
  tuning.grid_cases = static_cast<int>(manifest.cases.size());
  manifest.tuning = to_json(tuning);
  return {std::move(prepared), std::move(manifest)};
}

std::optional<rules::DecisionTable> finish_tuning(const driver::PreparedRun& prepared,
                                                  host::StopSignals& signals) {
  const auto& [site, plan, run] = prepared;
  if (driver::is_tuned(run)) return rules::read_decision_table(run.path() / "tuning");
  try {
    return run_tuning(site, run, plan.experiment.budget_ns, signals);
  } catch (const MachineError& error) {
    spdlog::error("{}\nWhat was measured is kept; `collscope resume {}` does the rest",
                  error.what(), support::shell_quote(run.path().string()));
    return std::nullopt;
  }
}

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
