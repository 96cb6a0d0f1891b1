// `replay` and `export`.
#include <algorithm>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/views.hpp"
#include "replay/export.hpp"
#include "replay/launches.hpp"
#include "schedule/verify/data_flow.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope::cli {
namespace {

workload::Workload load_for(traces::WorkloadOptions options, const config::Experiment& e) {
  if (std::max({e.ranks.size(), e.nodes.size(), e.ranks_per_node.size(), e.libraries.size(),
                e.values(&Call::memory).size()}) > 1) {
    throw InputError(
        "a workload takes one value each of ranks, nodes, ranks_per_node, libraries and memory");
  }
  options.ranks = replay::asked_ranks(e);
  workload::Workload workload = traces::load_workload(options);
  if (!e.ranks_per_node.empty()) replay::place_in_blocks(workload, e.ranks_per_node.front());
  return workload;
}

replay::GoalExport goal_for(const WorkloadArguments& arguments,
                            const replay::ExportRequest& request) {
  if (arguments.workload.sources.empty()) return replay::call_as_goal(request);
  const workload::Workload workload = load_for(arguments.workload, request.experiment);
  for (const std::string& note : workload.header.notes) spdlog::info("{}", note);
  return replay::workload_as_goal(request, workload, arguments.replay.scale_factor());
}

Output checked_output(const char* flag, const WorkloadArguments& arguments,
                      support::IsOwnOutput is_own) {
  support::require_output_file(flag, arguments.out, {});
  for (const std::string& source : arguments.workload.sources) {
    support::require_output_file(flag, arguments.out, {source});
  }
  Output output{flag, arguments.out, std::move(is_own)};
  output.require_replaceable();
  return output;
}

}  // namespace

int replay_command(WorkloadArguments arguments, results::Display display) {
  const config::Experiment experiment = config::read_experiment(std::nullopt, arguments.flags);
  if (arguments.summary) {
    arguments.workload.ranks = replay::asked_ranks(experiment);
    print(render(traces::summarise_calls(arguments.workload), display.format));
    return support::exit_done;
  }
  // A saved workload looks like a recording, which may have cost hours of a machine.
  const Output saved = checked_output("--save", arguments, support::is_never_own);
  const workload::Workload workload = load_for(arguments.workload, experiment);
  if (!arguments.out.empty()) {
    for (const std::string& note : workload.header.notes) spdlog::info("{}", note);
    saved.write([&](std::ostream& out) { workload::write_workload(out, workload); });
    return support::exit_done;
  }
  try {
    print(render(replay::replay_workload(workload, experiment, arguments.replay), display));
  } catch (const replay::ReplayFailure& failure) {
    spdlog::error("{}", failure.what());
    return support::exit_failed;
  }
  return support::exit_done;
}

int export_command(const WorkloadArguments& arguments) {
  const bool is_goal = support::parse_choice(arguments.format, {"goal", "msccl"}) == 0;
  if (is_goal && arguments.dialect != "msccl") throw InputError("--dialect is for --format msccl");
  const Output output = checked_output("--out", arguments, replay::is_exported);
  std::optional<rules::DecisionTable> table;
  if (!arguments.replay.tuning.empty()) {
    const fs::path directory = rules::tuning_directory(arguments.replay.tuning);
    rules::load_programs(table.emplace(rules::read_decision_table(directory)), directory);
  }
  const config::Experiment experiment = config::read_experiment(std::nullopt, arguments.flags);
  const replay::ExportRequest request{experiment, table ? &*table : nullptr, arguments.out};
  if (!is_goal && !arguments.workload.sources.empty()) {
    throw InputError("an MSCCL program is one collective; a workload takes --format goal");
  }
  try {
    if (is_goal) {
      const replay::GoalExport goal = goal_for(arguments, request);
      for (const std::string& note : goal.notes) spdlog::info("{}", note);
      output.write([&](std::ostream& out) { goal.write(out, arguments.local_gbs); });
    } else {
      const std::string text = replay::call_as_msccl(request, arguments.dialect);
      output.write([&](std::ostream& out) { out << text; });
    }
  } catch (const Flaw& flaw) {
    spdlog::error("{}", flaw.what());
    return support::exit_failed;
  }
  return support::exit_done;
}

}  // namespace collscope::cli
