#include <algorithm>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/output.hpp"
#include "cli/prepare.hpp"
#include "cli/replay_view.hpp"
#include "replay/estimate.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

// As recorded, if its nodes were equal and filled in order.
int recorded_ranks_per_node(const Workload& workload) {
  const int nodes = workload.ranks.back().section.node + 1;
  const int per_node = std::max(workload.header.ranks / nodes, 1);
  const auto is_in_order = [&](const RankProgram& it) {
    return it.section.node == it.section.rank / per_node;
  };
  return nodes > 1 && std::ranges::all_of(workload.ranks, is_in_order) ? per_node : 0;
}

// 0 where the workload is to say.
int asked_ranks(const Experiment& e) {
  return e.ranks.empty() && e.nodes.empty() ? 0 : allocations_of(e, 0).front().ranks;
}

void estimate(const ReplayOptions& options, const Experiment& experiment, const Workload& workload,
              const DecisionTable* table, ReplayReport& report) {
  Estimator estimator(RunDirectory(options.from),
                      experiment.libraries.empty() ? "" : experiment.libraries.front(),
                      options.extrapolate);
  const Memory memory = experiment.places.contains("memory")
                            ? experiment.values(&Call::memory).front()
                            : estimator.usual_memory();
  report.script = script_of(workload, memory, options.scale_factor());
  report.launches.plain = {estimator.estimate(report.script, nullptr)};
  if (table != nullptr) report.launches.tuned = {estimator.estimate(report.script, table)};
  report.library = estimator.summary().rows.front().library;
  report.is_simulated = estimator.summary().rows.front().simulated;
  report.is_estimated = true;
  report.extrapolated = estimator.extrapolated;
  report.notes.insert(report.notes.end(), estimator.notes.begin(), estimator.notes.end());
}

void launch(const ReplayOptions& options, const Experiment& experiment, const Workload& workload,
            const DecisionTable* table, ReplayReport& report) {
  const Site site = detect_site(choose_profile(options.site), experiment.libraries);
  const Catalogue& catalogue = site.libraries.front().catalogue;
  const JobShape allocation{workload.header.ranks, experiment.ranks_per_node.empty()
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
    require_launchable(site);
    if (allocation.ranks > most_ranks_on_a_core * site.total_cores ||
        site.nodes_for(allocation) > site.nodes) {
      throw InputError(fmt::format(
          "the workload needs {}, and there are {} on {} here; start it in an allocation, or see "
          "--libraries simgrid, --from and --ranks",
          describe(allocation), plural(site.total_cores, "core"), plural(site.nodes, "node")));
    }
    if (site.oversubscribes(allocation))
      report.notes.emplace_back("There are more ranks than cores, so the times mean little");
  }
  report.script =
      script_of(workload, experiment.values(&Call::memory).front(), options.scale_factor());
  report.launches =
      launch_replays(report.script, experiment, site, allocation,
                     table != nullptr ? tuning_directory(options.tuning) : fs::path());
}

}  // namespace

WorkloadOptions WorkloadShape::options(std::vector<std::string> sources, int ranks) const {
  WorkloadOptions options{std::move(sources), {}, changes, ranks, gpus_per_process};
  for (const std::string& text : group_sizes) options.add_group(text);
  return options;
}

Workload ReplayOptions::load(const Experiment& e) const {
  if (std::max({e.ranks.size(), e.nodes.size(), e.ranks_per_node.size(), e.libraries.size(),
                e.values(&Call::memory).size()}) > 1) {
    throw InputError(
        "a workload takes one value each of ranks, nodes, ranks_per_node, libraries and memory");
  }
  Workload workload = load_workload(shape.options(sources, asked_ranks(e)));
  if (e.ranks_per_node.empty()) return workload;
  const Placement placement = Placement::blocked(workload.header.ranks, e.ranks_per_node.front());
  for (auto& [section, events] : workload.ranks) {
    section.node = placement.node_of(section.rank);
    for (RankGroup& group : section.groups) group.nodes = placement.among(group.members).nodes();
  }
  return workload;
}

double ReplayOptions::scale_factor() const {
  const std::vector<std::string> parts = split(scale, '/');
  const double factor = at_place("--scale", [&] {
    return parse_real(parts.front()) / (parts.size() > 1 ? parse_real(parts.back()) : 1);
  });
  if (!(factor > 0 && factor <= 1000))
    throw InputError(fmt::format("--scale {} is not above 0 and at most 1000", scale));
  return factor;
}

int replay_command(const ReplayOptions& options, Display display) {
  const Experiment experiment = read_experiment(std::nullopt, options.flags);
  if (options.summary) {
    print(summarise_workload(options.shape.options(options.sources, asked_ranks(experiment)),
                             display.format));
    return exit_done;
  }
  for (const std::string& source : options.sources)
    require_output_file("--save", options.out, {source});
  // A saved workload looks like a recording, which may have cost hours of a machine.
  const Output saved{"--save", options.out, is_never_own};
  saved.require_replaceable();
  const Workload workload = options.load(experiment);
  if (!options.out.empty()) {
    for (const std::string& note : workload.header.notes) spdlog::info("{}", note);
    saved.write([&](std::ostream& out) { write_workload(out, workload); });
    return exit_done;
  }
  std::optional<DecisionTable> table;
  if (!options.tuning.empty()) table = read_decision_table(tuning_directory(options.tuning));
  ReplayReport report{workload.header, {}};
  if (options.scale_factor() != 1)
    report.notes.push_back("Sizes and computation are scaled by " + options.scale);
  try {
    (options.from.empty() ? launch : estimate)(options, experiment, workload,
                                               table ? &*table : nullptr, report);
  } catch (const ReplayFailure& failure) {
    spdlog::error("{}", failure.what());
    return exit_failed;
  }
  print(render(report, display));
  return exit_done;
}

}  // namespace collscope
