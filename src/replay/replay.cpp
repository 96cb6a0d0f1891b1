#include "replay/replay.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "plan/cases.hpp"
#include "replay/estimate.hpp"
#include "replay/launches.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::replay {
namespace {

// Returns 0 unless the recorded nodes were equal and filled in order.
int recorded_ranks_per_node(const workload::Workload& workload) {
  const int nodes = workload.ranks.back().section.node + 1;
  const int per_node = std::max(workload.header.ranks / nodes, 1);
  const auto is_in_order = [&](const workload::RankProgram& it) {
    return it.section.node == it.section.rank / per_node;
  };
  return nodes > 1 && std::ranges::all_of(workload.ranks, is_in_order) ? per_node : 0;
}

void estimate(const ReplayOptions& options, const config::Experiment& experiment,
              const workload::Workload& workload, const rules::DecisionTable* table,
              ReplayReport& report) {
  Estimator estimator(results::RunDirectory(options.from),
                      experiment.libraries.empty() ? "" : experiment.libraries.front(),
                      options.extrapolate);
  const Memory memory = experiment.places.contains("memory")
                            ? experiment.values(&Call::memory).front()
                            : estimator.usual_memory();
  report.script = workload::script_of(workload, memory, options.scale_factor());
  report.launches.plain = {estimator.estimate(report.script, nullptr)};
  if (table != nullptr) report.launches.tuned = {estimator.estimate(report.script, table)};
  report.library = estimator.summary().rows.front().library;
  report.is_simulated = estimator.summary().rows.front().simulated;
  report.is_estimated = true;
  report.extrapolated = estimator.extrapolated;
  report.notes.insert(report.notes.end(), estimator.notes.begin(), estimator.notes.end());
}

void launch(const ReplayOptions& options, const config::Experiment& experiment,
            const workload::Workload& workload, const rules::DecisionTable* table,
            ReplayReport& report) {
  const site::Site site =
      site::detect_site(site::choose_site_config(options.site), experiment.libraries);
  const Catalogue& catalogue = site.libraries.front().catalogue;
  const site::JobShape shape{workload.header.ranks, experiment.ranks_per_node.empty()
                                                        ? recorded_ranks_per_node(workload)
                                                        : experiment.ranks_per_node.front()};
  report.library = catalogue.library;
  report.is_simulated = catalogue.is_simulated();
  if (report.is_simulated && experiment.values(&Call::memory).front() == Memory::device)
    throw InputError("a simulation has no GPUs; leave --memory out");
  if (table != nullptr && table->library != catalogue.library) {
    const std::string mismatch = fmt::format("{} was tuned for {}", options.tuning, table->library);
    if (!report.is_simulated)
      throw InputError(
          fmt::format("{}, and this is {}; see --libraries", mismatch, catalogue.library));
    report.notes.push_back(mismatch + "; only its rules for ref/* and msccl/* are simulated");
  }
  if (!report.is_simulated) {
    constexpr int most_ranks_on_a_core = 8;
    site.require_launchable();
    if (shape.ranks > most_ranks_on_a_core * site.total_cores ||
        site.nodes_for(shape) > site.nodes) {
      throw InputError(fmt::format(
          "the workload needs {}, and there are {} on {} here; start it in an allocation, or see "
          "--libraries simgrid, --from and --ranks",
          describe(shape), support::plural(site.total_cores, "core"),
          support::plural(site.nodes, "node")));
    }
    if (site.oversubscribes(shape))
      report.notes.emplace_back("There are more ranks than cores, so the times mean little");
  }
  report.script = workload::script_of(workload, experiment.values(&Call::memory).front(),
                                      options.scale_factor());
  report.launches =
      launch_replays(report.script, experiment, site, shape,
                     table != nullptr ? rules::tuning_directory(options.tuning) : fs::path());
}

}  // namespace

double ReplayOptions::scale_factor() const {
  const std::vector<std::string> parts = support::split(scale, '/');
  const double factor = support::at_place("--scale", [&] {
    return support::parse_real(parts.front()) /
           (parts.size() > 1 ? support::parse_real(parts.back()) : 1);
  });
  if (!(factor > 0 && factor <= 1000))
    throw InputError(fmt::format("--scale {} is not above 0 and at most 1000", scale));
  return factor;
}

int asked_ranks(const config::Experiment& e) {
  return e.ranks.empty() && e.nodes.empty() ? 0 : plan::job_shapes_of(e, 0).front().ranks;
}

void place_in_blocks(workload::Workload& workload, int ranks_per_node) {
  const Placement placement = Placement::blocked(workload.header.ranks, ranks_per_node);
  for (auto& [section, events] : workload.ranks) {
    section.node = placement.node_of(section.rank);
    for (workload::RankGroup& group : section.groups)
      group.nodes = placement.among(group.members).nodes();
  }
}

ReplayReport replay_workload(const workload::Workload& workload,
                             const config::Experiment& experiment, const ReplayOptions& options) {
  std::optional<rules::DecisionTable> table;
  if (!options.tuning.empty())
    table = rules::read_decision_table(rules::tuning_directory(options.tuning));
  ReplayReport report{workload.header, {}};
  if (options.scale_factor() != 1)
    report.notes.push_back("Sizes and computation are scaled by " + options.scale);
  (options.from.empty() ? launch : estimate)(options, experiment, workload,
                                             table ? &*table : nullptr, report);
  return report;
}

}  // namespace collscope::replay
