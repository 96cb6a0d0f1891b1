#include "engine/live_rules.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "core/text.hpp"
#include "schedule/deployment.hpp"

namespace collscope {

void adopt_rules(std::deque<LiveRule>& rules, const DecisionTable& table) {
  for (const Rule& rule : table.rules) {
    if (rule.layer != Layer::preload) continue;
    if (const Refusal reason = refuse_preloading(rule.series.collective, rule.algorithm)) {
      throw InputError(fmt::format("the table has {} for {}, but {}", rule.algorithm,
                                   name_of(rule.series.collective), *reason));
    }
    LiveRule& live = rules.emplace_back();
    live.rule = rule;
    live.has_same_bits = gives_same_bits(rule.series.collective, rule.algorithm);
  }
}

void report_replacements(Replacer& replacer) {
  std::vector<Count> counts;
  for (const LiveRule& live : replacer.rules) {
    counts.insert(counts.end(), {live.replaced.load(), live.passed.load()});
  }
  replacer.counts_calls = false;
  MpiTeam& team = replacer.world.team;
  team.max(counts);
  if (team.rank() != 0) return;
  std::string text;
  for (std::size_t i = 0; i < replacer.rules.size(); ++i) {
    const Rule& rule = replacer.rules[i].rule;
    if (counts[2 * i] + counts[2 * i + 1] == 0) continue;
    text += fmt::format("\n  {}, {}, {}: {} by {}", name_of(rule.series.collective),
                        plural(rule.series.ranks, "rank"), describe_sizes(rule),
                        plural(counts[2 * i], "call"), rule.algorithm);
    if (counts[2 * i + 1] > 0) text += fmt::format(", {} passed through", counts[2 * i + 1]);
  }
  tell_user(text.empty() ? "no call matched a rule of the preload library; `collscope record` and "
                           "`tune --workload` find the calls that this program makes"
                         : "replaced, on the rank with most calls:" + text);
}

}  // namespace collscope
