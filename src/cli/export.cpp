#include <numeric>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "formats/exchange/msccl_export.hpp"
#include "formats/exchange/signature.hpp"
#include "plan/cases.hpp"
#include "plan/selection.hpp"
#include "replay/goal_export.hpp"
#include "schedule/verify/data_flow.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope {
namespace {

// Both formats have a comment with these words as their second line.
bool is_exported(const fs::path& file) {
  const std::vector<std::string> lines = split(read_file(file, 0, 4096).value_or(""), '\n');
  return lines.size() > 1 && (lines[1] == fmt::format("// {}", export_signature) ||
                              lines[1] == fmt::format("<!-- {} -->", export_signature));
}

Output output_of(const ReplayOptions& options) {
  return {"--out", options.out, is_exported};
}

std::map<Collective, std::string> named_schedules(const Experiment& e,
                                                  const std::vector<Collective>& collectives,
                                                  const std::string& out) {
  std::map<Collective, std::string> names;
  if (!e.places.contains("algorithms")) return names;
  for (const std::string& pattern : e.algorithms) {
    if (pattern == default_algorithm || glob_matches("@(mpi|shm|nccl)/*", pattern, true) ||
        pattern.find(":symbol=") != std::string::npos) {
      throw InputError(fmt::format("\"{}\" has no schedule to export; take one of ref/*", pattern));
    }
  }
  for (const Selected& it : select_algorithms(e.algorithms, collectives, {})) {
    require_output_file("--out", out, {it.file});
    if (names.try_emplace(it.collective, it.name).second) continue;
    throw InputError(fmt::format("--algorithms: {} has both {} and {}; name one",
                                 name_of(it.collective), names[it.collective], it.name));
  }
  return names;
}

Call only_call(const Experiment& e) {
  const std::vector<JobShape> allocations = allocations_of(e, 0);
  const std::vector<Count> sizes =
      e.places.contains("sizes") ? e.sizes_bytes : std::vector<Count>{1 << 20};
  if (std::max({allocations.size(), sizes.size(), e.collectives.size(),
                e.values(&Call::datatype).size(), e.values(&Call::root).size(),
                e.values(&Call::in_place).size(), e.values(&Call::memory).size()}) > 1) {
    throw InputError(
        "a file holds one call; give one collective, rank count, size, datatype and root");
  }
  if (allocations[0].ranks == 0) throw InputError("give --ranks, or a workload");
  const Collective collective = e.collectives[0];
  Call call{.collective = collective,
            .ranks = allocations[0].ranks,
            .datatype = e.values(&Call::datatype)[0],
            .root = has_root(collective) ? e.values(&Call::root)[0] : 0,
            .in_place = has_in_place_form(collective) && e.values(&Call::in_place)[0],
            .memory = e.values(&Call::memory)[0]};
  if (call.root >= call.ranks)
    throw InputError(fmt::format("--roots: there is no rank {} among {}", call.root,
                                 plural(call.ranks, "rank")));
  if (collective != Collective::barrier) call.count = count_for(call, sizes[0], false);
  return call;
}

Script script_of_call(const Call& call, const Placement& placement) {
  RankGroup everyone{std::vector<int>(call.ranks),
                     placement.nodes() < call.ranks ? placement.nodes() : 0};
  std::iota(everyone.members.begin(), everyone.members.end(), 0);
  return {{everyone}, {{0, call}}, std::vector<std::vector<ReplayEvent>>(call.ranks, {{0, 0, 0}})};
}

Placement placement_for(const Experiment& e, int ranks) {
  return Placement::blocked(ranks, e.ranks_per_node.empty() ? 1 : e.ranks_per_node[0]);
}

void export_goal(const ReplayOptions& options, const Experiment& e, const DecisionTable* table) {
  std::optional<Placement> placement;
  Script script;
  if (options.sources.empty()) {
    const Call call = only_call(e);
    script = script_of_call(call, placement.emplace(placement_for(e, call.ranks)));
  } else {
    const Workload workload = options.load(e);
    for (const std::string& note : workload.header.notes) spdlog::info("{}", note);
    std::vector<int> nodes;
    for (const auto& [section, events] : workload.ranks)
      nodes.push_back(workload.header.is_recorded() || !e.ranks_per_node.empty() ? section.node
                                                                                 : section.rank);
    placement.emplace(nodes);
    script = script_of(workload, e.values(&Call::memory)[0], options.scale_factor());
  }
  const std::vector<Collective> all(all_collectives.begin(), all_collectives.end());
  const GoalExport goal(
      script, *placement, table,
      named_schedules(e, options.sources.empty() ? e.collectives : all, options.out));
  for (const std::string& note : goal.notes) spdlog::info("{}", note);
  output_of(options).write([&](std::ostream& out) { goal.write(out, options.local_gbs); });
}

void export_program(const ReplayOptions& options, const Experiment& e, const DecisionTable* table) {
  if (!options.sources.empty())
    throw InputError("an MSCCL program is one collective; a workload takes --format goal");
  const auto dialect = static_cast<MscclDialect>(
      parse_choice(options.dialect, {msccl_dialect_names.begin(), msccl_dialect_names.end()}));
  const Call call = only_call(e);
  const Rule* rule = rule_for(table, {0, call}, 0);
  const std::string name = rule != nullptr && has_schedules(rule->algorithm)
                               ? rule->algorithm
                               : named_schedules(e, e.collectives, options.out)[call.collective];
  if (name.empty())
    throw InputError(
        "name the schedule with --algorithms, such as ref/bine_bandwidth; `collscope list` shows "
        "them");
  const std::string text = export_msccl(choose_algorithm(call.collective, name), call,
                                        placement_for(e, call.ranks), dialect);
  output_of(options).write([&](std::ostream& out) { out << text; });
}

}  // namespace

int export_command(const ReplayOptions& options) {
  const bool is_goal = parse_choice(options.format, {"goal", "msccl"}) == 0;
  if (is_goal && options.dialect != "msccl") throw InputError("--dialect is for --format msccl");
  require_output_file("--out", options.out, {});
  for (const std::string& source : options.sources)
    require_output_file("--out", options.out, {source});
  output_of(options).require_replaceable();
  std::optional<DecisionTable> table;
  if (!options.tuning.empty()) {
    const fs::path directory = tuning_directory(options.tuning);
    load_programs(table.emplace(read_decision_table(directory)), directory);
  }
  try {
    (is_goal ? export_goal : export_program)(options, read_experiment(std::nullopt, options.flags),
                                             table ? &*table : nullptr);
  } catch (const Flaw& flaw) {
    spdlog::error("{}", flaw.what());
    return exit_failed;
  }
  return exit_done;
}

}  // namespace collscope
