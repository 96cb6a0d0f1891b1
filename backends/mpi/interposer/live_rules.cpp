#include "mpi/interposer/live_rules.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "schedule/deployment.hpp"

namespace collscope::interposer {

void adopt_rules(std::deque<LiveRule>& rules, const rules::DecisionTable& table) {
  for (const rules::Rule& rule : table.rules) {
    if (rule.layer != rules::Layer::preload) continue;
    if (const Refusal reason = refuse_preloading(rule.series.collective, rule.algorithm)) {
      throw InputError(fmt::format("the table has {} for {}, but {}", rule.algorithm,
                                   name_of(rule.series.collective), *reason));
    }
    LiveRule& live = rules.emplace_back();
    live.rule = rule;
    live.has_same_bits = gives_same_bits(rule.series.collective, rule.algorithm);
    live.uses_shared_memory = AlgorithmId(rule.algorithm).family == "shm";
  }
}

}  // namespace collscope::interposer
