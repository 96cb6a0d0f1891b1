#include "replay/export.hpp"

#include <numeric>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/msccl_export.hpp"
#include "formats/exchange/signature.hpp"
#include "model/algorithm_id.hpp"
#include "plan/cases.hpp"
#include "plan/selection.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope::replay {
namespace {

std::map<Collective, std::string> named_schedules(const config::Experiment& e,
                                                  const std::vector<Collective>& collectives,
                                                  const std::string& out) {
  std::map<Collective, std::string> names;
  if (!e.places.contains("algorithms")) return names;
  for (const std::string& pattern : e.algorithms) {
    if (pattern == default_algorithm || support::glob_matches("@(mpi|shm|nccl)/*", pattern, true) ||
        pattern.find(":symbol=") != std::string::npos) {
      throw InputError(fmt::format("\"{}\" has no schedule to export; take one of ref/*", pattern));
    }
  }
  for (const plan::Selected& it : plan::select_algorithms(e.algorithms, collectives, {})) {
    support::require_output_file("--out", out, {it.file});
    if (names.try_emplace(it.collective, it.name).second) continue;
    throw InputError(fmt::format("--algorithms: {} has both {} and {}; name one",
                                 name_of(it.collective), names[it.collective], it.name));
  }
  return names;
}

Call only_call(const config::Experiment& e) {
  const std::vector<site::JobShape> shapes = plan::job_shapes_of(e, 0);
  const std::vector<Count> sizes =
      e.places.contains("sizes") ? e.sizes_bytes : std::vector<Count>{1 << 20};
  if (std::max({shapes.size(), sizes.size(), e.collectives.size(), e.values(&Call::datatype).size(),
                e.values(&Call::root).size(), e.values(&Call::in_place).size(),
                e.values(&Call::memory).size()}) > 1) {
    throw InputError(
        "a file holds one call; give one collective, rank count, size, datatype and root");
  }
  if (shapes[0].ranks == 0) throw InputError("give --ranks, or a workload");
  const Collective collective = e.collectives[0];
  Call call{.collective = collective,
            .ranks = shapes[0].ranks,
            .datatype = e.values(&Call::datatype)[0],
            .root = has_root(collective) ? e.values(&Call::root)[0] : 0,
            .in_place = has_in_place_form(collective) && e.values(&Call::in_place)[0],
            .memory = e.values(&Call::memory)[0]};
  if (call.root >= call.ranks)
    throw InputError(fmt::format("--roots: there is no rank {} among {}", call.root,
                                 support::plural(call.ranks, "rank")));
  if (collective != Collective::barrier) call.count = plan::count_for(call, sizes[0], false);
  return call;
}

Placement placement_for(const config::Experiment& e, int ranks) {
  return Placement::blocked(ranks, e.ranks_per_node.empty() ? 1 : e.ranks_per_node[0]);
}

}  // namespace

GoalExport call_as_goal(const ExportRequest& request) {
  const auto& [e, table, out] = request;
  const Call call = only_call(e);
  const Placement placement = placement_for(e, call.ranks);
  workload::RankGroup everyone{std::vector<int>(call.ranks),
                               placement.nodes() < call.ranks ? placement.nodes() : 0};
  std::iota(everyone.members.begin(), everyone.members.end(), 0);
  workload::Script script{{everyone},
                          {{0, call}},
                          std::vector<std::vector<workload::ReplayEvent>>(call.ranks, {{0, 0, 0}})};
  return {std::move(script), placement, table, named_schedules(e, e.collectives, out)};
}

std::string call_as_msccl(const ExportRequest& request, const std::string& dialect_name) {
  const auto& [e, table, out] = request;
  const auto dialect = static_cast<exchange::MscclDialect>(support::parse_choice(
      dialect_name, {exchange::msccl_dialect_names.begin(), exchange::msccl_dialect_names.end()}));
  const Call call = only_call(e);
  const rules::Rule* rule = rule_for(table, {0, call}, 0);
  const std::string name = rule != nullptr && abilities_of(rule->algorithm).has_schedules
                               ? rule->algorithm
                               : named_schedules(e, e.collectives, out)[call.collective];
  if (name.empty())
    throw InputError(
        "name the schedule with --algorithms, such as ref/bine_bandwidth; `collscope list` shows "
        "them");
  return exchange::export_msccl(choose_algorithm(call.collective, name), call,
                                placement_for(e, call.ranks), dialect);
}

GoalExport workload_as_goal(const ExportRequest& request, const workload::Workload& workload,
                            double scale) {
  const auto& [e, table, out] = request;
  const bool knows_nodes = workload.header.is_recorded() || !e.ranks_per_node.empty();
  std::vector<int> nodes;
  for (const auto& [section, events] : workload.ranks) {
    nodes.push_back(knows_nodes ? section.node : section.rank);
  }
  return {workload::script_of(workload, e.values(&Call::memory)[0], scale), Placement(nodes), table,
          named_schedules(e, {all_collectives.begin(), all_collectives.end()}, out)};
}

// Both formats have a comment with these words as their second line.
bool is_exported(const fs::path& file) {
  const std::vector<std::string> lines =
      support::split(support::read_file(file, 0, 4096).value_or(""), '\n');
  return lines.size() > 1 && (lines[1] == fmt::format("// {}", exchange::export_signature) ||
                              lines[1] == fmt::format("<!-- {} -->", exchange::export_signature));
}

}  // namespace collscope::replay
