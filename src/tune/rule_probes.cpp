#include "tune/rule_probes.hpp"

#include <algorithm>

namespace collscope::tune {

std::set<Call> measured_calls(const rules::Series& series, const results::Manifest& manifest) {
  std::set<Call> calls;
  for (const Case& which : manifest.cases) {
    const Call& call = which.call;
    const int nodes = call.ranks_per_node > 0 ? call.ranks / call.ranks_per_node : 0;
    if (call.split == Split{} &&
        rules::matches(series, {call.collective, call.ranks, nodes, call.memory})) {
      calls.insert(call);
    }
  }
  return calls;
}

std::vector<Call> probes_of(const rules::Rule& rule, const ValidationContext& context) {
  const site::Site& site = context.site;
  rules::Series measured = rule.series;
  site::JobShape shape{rule.series.ranks};
  if (rule.prediction) {
    const std::optional<site::JobShape> within = shape_within(rule, site);
    if (!within || rule.prediction->from_ranks.empty()) return {};
    shape = *within;
    measured = {measured.collective, rule.prediction->from_ranks.front(), 0, measured.memory};
  }
  Call call = *measured_calls(measured, context.manifest).begin();
  if (rule.prediction) call.ranks_per_node = shape.ranks_per_node;
  const Count element = size_bytes(call.datatype);
  const auto with_units = [&](Count units, int ranks) {
    call.ranks_per_node = ranks == shape.ranks ? call.ranks_per_node : 0;
    call.ranks = ranks;
    call.root = std::min(call.root, ranks - 1);
    call.count = call.collective == Collective::barrier
                     ? 0
                     : units * (has_blocks(call.collective) ? ranks : 1);
    return call;
  };
  const int ranks = shape.ranks;
  const Count unit = element * (has_blocks(call.collective) ? ranks : 1);
  const Count low = std::max<Count>((rule.from_bytes + unit - 1) / unit, 1);
  const Count high = std::max(low, rule.to_bytes == rules::any_size ? 0 : rule.to_bytes / unit);
  std::vector<Call> probes;
  for (const Count units : {low - 1, low, high, high + 1}) {
    if (units > 0) probes.push_back(with_units(units, ranks));
  }
  if (rule.prediction) return probes;
  for (const int other : {ranks - 1, ranks + 1}) {
    // A job that is full has no core for one more rank.
    const bool fits =
        !site.oversubscribes({other, 0}) || (!site.job && other <= most_crowded_ranks);
    const bool is_fenced = site.libraries.front().catalogue.family != LibraryFamily::intelmpi;
    if (other > 1 && call.memory == Memory::host && fits && is_fenced) {
      probes.push_back(with_units(low, other));
    }
  }
  return probes;
}

}  // namespace collscope::tune
