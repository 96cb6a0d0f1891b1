#include "replay/goal_export.hpp"

#include <algorithm>
#include <map>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/goal.hpp"
#include "formats/exchange/proved_schedules.hpp"
#include "formats/exchange/signature.hpp"
#include "model/algorithm_id.hpp"
#include "support/text.hpp"

namespace collscope::replay {
namespace {

// A library's own choice has no schedule. These are what NCCL runs for long vectors.
std::string stand_in_for(Collective collective) {
  using enum Collective;
  const std::map<Collective, const char*> names{
      {allreduce, "ring"},      {allgather, "ring"}, {alltoall, "pairwise"},
      {bcast, "chain"},         {gather, "linear"},  {reduce, "chain"},
      {reduce_scatter, "ring"}, {scatter, "linear"}, {barrier, "dissemination"}};
  if (!names.contains(collective)) {
    throw InputError(fmt::format("{} has no schedule, so a workload with it cannot be exported",
                                 name_of(collective)));
  }
  return fmt::format("ref/{}", names.at(collective));
}

// Ours of the same method as a rule's algorithm; empty if there is none.
std::string schedule_like(const rules::Rule& rule) {
  if (abilities_of(rule.algorithm).has_schedules) return rule.algorithm;
  const std::string full = rule.algorithm.substr(0, rule.algorithm.find_first_of(":+"));
  const std::string name =
      full == "nccl/tree" ? "double_binary_tree" : full.substr(full.find('/') + 1);
  for (const RegisteredAlgorithm* it : registered_algorithms()) {
    if (it->algorithm.collective == rule.series.collective && it->algorithm.name == name)
      return it->full_name();
  }
  return "";
}

}  // namespace

GoalExport::GoalExport(workload::Script script, const Placement& placement,
                       const rules::DecisionTable* table,
                       const std::map<Collective, std::string>& named)
    : script_(std::move(script)) {
  std::map<std::tuple<Call, std::string, std::vector<int>>,
           std::shared_ptr<const std::vector<Schedule>>>
      proved;
  for (const workload::CallKind& kind : script_.kinds) {
    const Call& call = kind.call;
    const workload::RankGroup& group = script_.groups[kind.group];
    const rules::Rule* rule = rule_for(table, kind, group.nodes);
    std::string name = rule != nullptr ? schedule_like(*rule) : "";
    if (!name.empty() && choose_algorithm(call.collective, name).refuses(call)) name.clear();
    const bool is_named = named.contains(call.collective);
    if (name.empty()) name = is_named ? named.at(call.collective) : stand_in_for(call.collective);
    if (kind.is_message) name = "ref/linear";
    const std::string wanted = rule != nullptr ? rule->algorithm : is_named ? name : "the default";
    if (!kind.is_message) {
      notes.insert(fmt::format("{} on {}: {}{}", name_of(call.collective),
                               support::plural(call.ranks, "rank"), name,
                               wanted == name ? "" : ", in place of " + wanted));
    }
    const Placement own = placement.among(group.members);
    std::vector<int> nodes(call.ranks);
    for (int rank = 0; rank < call.ranks; ++rank) nodes[rank] = own.node_of(rank);
    auto& schedules = proved[{call, name, nodes}];
    if (!schedules) {
      schedules = std::make_shared<std::vector<Schedule>>(
          exchange::proved_schedules(choose_algorithm(call.collective, name), call.problem(), own));
    }
    schedules_.push_back(schedules);
  }
  // This throws on a deadlock, which the simulators would not notice.
  workload::predict_costs(script_, std::vector<double>(script_.kinds.size()));
}

void GoalExport::write(std::ostream& out, double local_gbs) const {
  out << fmt::format("num_ranks {}\n// {}\n", script_.events.size(), exchange::export_signature);
  for (const std::string& note : notes) out << "// " << note << '\n';
  for (int rank = 0; rank < std::ssize(script_.events); ++rank) {
    exchange::GoalRank goal(out, rank, local_gbs);
    const std::vector<workload::ReplayEvent>& events = script_.events[rank];
    exchange::GoalRank::Labels computed;
    exchange::GoalRank::Labels stream;
    std::vector<exchange::GoalRank::Labels> ends(events.size());
    for (std::size_t i = 0; i < events.size(); ++i) {
      computed = goal.compute(events[i].gap_ns, computed);
      if (const int kind = events[i].kind; kind >= 0) {
        const std::vector<int>& members = script_.groups[script_.kinds[kind].group].members;
        const Schedule& schedule =
            (*schedules_[kind])[std::ranges::find(members, rank) - members.begin()];
        for (const Count label : computed) {
          if (std::ranges::count(stream, label) == 0) stream.push_back(label);
        }
        stream = goal.communicate(schedule, size_bytes(script_.kinds[kind].call.datatype), members,
                                  stream);
        if (i + 1 < events.size()) ends[i] = stream = goal.join(stream);
      }
      if (events[i].awaited < 0) continue;
      std::ranges::copy(ends[events[i].awaited], std::back_inserter(computed));
      if (computed.size() > 4) computed = goal.join(computed, 1);
    }
    goal.close();
  }
}

}  // namespace collscope::replay
