#include "replay/outcome.hpp"

#include "model/nccl_names.hpp"

namespace collscope {

void ReplayOutcome::add(const RankCosts& rank) {
  total_ns = std::max(total_ns, static_cast<double>(rank.total_ns));
  for (const auto& [kind, cost] : rank.by_kind) {
    KindCost& sum = costs.at(kind);
    sum = {sum.calls + cost.calls, sum.time_ns + cost.time_ns, sum.exposed_ns + cost.exposed_ns};
  }
}

const Rule* rule_for(const DecisionTable* table, const CallKind& kind, int nodes) {
  const Call& call = kind.call;
  if (table == nullptr || !kind.is_tunable) return nullptr;
  return table->find({call.collective, call.ranks, nodes, call.memory}, call.bytes());
}

const char* baseline_of(const Call& call) {
  return call.memory == Memory::device ? nccl_default : default_algorithm;
}

}  // namespace collscope
