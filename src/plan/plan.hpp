// Packs the cases of an experiment into as few launches as their settings allow.
#pragma once

#include <algorithm>
#include <set>

#include "model/helper_ranks.hpp"
#include "plan/cases.hpp"
#include "results/run_directory.hpp"
#include "site/launcher.hpp"

namespace collscope::plan {

/// The cases that share a launch. Every round launches each batch once.
struct Batch {
  site::JobShape job_shape;
  std::string library{};
  /// Those that hold for the whole launch.
  std::vector<AppliedSetting> settings{};
  /// What the library needs in its environment to be forced, or observed.
  std::vector<std::string> forcing{};
  /// Apart, so that CUDA's threads never run beside the host's cases.
  Memory memory = Memory::host;
  /// It is the untimed pass that finds out what the library runs, and is launched only once.
  bool observes = false;
  double start_up_ns = 0;
  std::vector<int> cases{};
  /// Then it is one process on this machine, and launched only once, since it repeats exactly.
  bool simulated = false;
  /// `job_shape` counts these ranks too.
  HelperRanks helpers{};
  /// It times candidates for a tuning, which pay for the preload library's vote on each call.
  bool votes = false;
  /// Its algorithms need variables of their own, which the library might not start with.
  bool has_own_variables = false;

  /// What it takes of the real machine.
  site::JobShape footprint() const { return simulated ? site::JobShape{1} : job_shape; }
};

struct Plan {
  /// With its seed decided.
  config::Experiment experiment;
  std::uint64_t seed = 0;
  std::vector<Case> cases;
  /// The reasons of the cases that are in no batch, by id.
  std::map<int, std::string> skipped;
  std::vector<Batch> batches{};
  std::vector<std::string> warnings{};

  /// A search decides which of its cases run, and how often. It is one batch job.
  bool is_adaptive = false;
  /// For one move of a search: each case is launched once, in this round.
  std::optional<int> only_round{};
  /// For the progress line, in place of the round.
  std::string purpose{};
  /// By id, for the cases that get more launches than the experiment asks for.
  std::map<int, int> raised_launches{};

  /// One call of each case: by the model, and as the run's measurements correct that.
  std::vector<double> modelled_ns{};
  std::vector<double> forecast_ns{};
  /// The cases that the first round will probably skip, and that the estimates leave out.
  std::set<int> likely_hopeless{};

  int launches_of(const Batch& batch) const {
    return batch.observes || batch.simulated || only_round ? 1 : experiment.method.launches;
  }
  int launches_of(const Batch& batch, int id) const {
    const auto raised = raised_launches.find(id);
    return raised == raised_launches.end() || batch.observes ? launches_of(batch) : raised->second;
  }
  /// The most launches of any case.
  int rounds() const;
  /// A soak test's length, shared out among the launches of all cases; 0 for any other run.
  std::int64_t soak_ns() const {
    const Count shares = (std::ssize(cases) - std::ssize(skipped)) * experiment.method.launches;
    return (experiment.method.duration_ns + shares - 1) / std::max<Count>(shares, 1);
  }
};

/// Throws InputError.
Plan make_plan(config::Experiment experiment, const std::vector<site::JobShape>& job_shapes,
               const site::Site& site);
Plan make_plan(config::Experiment experiment, Expansion expansion, const site::Site& site);
/// The plan of a run that exists. Throws InputError if one of its libraries has changed.
Plan restore_plan(const results::Manifest& manifest, const site::Site& site);

results::LibraryIdentity identity_of(const site::Library& library);
/// A new run's manifest.
results::Manifest manifest_of(const Plan& plan, const site::Site& site);

/// results/NAME-DATE-TIME, under a name that is still free.
fs::path default_output_directory(const config::Experiment& experiment);
/// The experiment's name, in letters, digits, `_` and `-` only.
std::string plain_name(const config::Experiment& experiment);

host::Command launch_command(const site::Site& site, const Batch& batch,
                             const results::LaunchDirectory& launch);
/// `4 ranks`, then the library if there are several, and the settings.
std::string describe(const Batch& batch, const site::Site& site);

}  // namespace collscope::plan
