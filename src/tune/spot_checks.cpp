#include "tune/spot_checks.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/algorithm_name.hpp"
#include "plan/cases.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tune/options.hpp"

namespace collscope::tune {
namespace {

constexpr int spot_launches = 3;
// Larger sizes are timed only if the rule has no smaller ones.
constexpr Count most_spot_bytes = 2 << 20;

struct SpotCheck {
  rules::Rule* rule;
  site::JobShape shape;
  /// The default's case at each size.
  std::set<Case> baselines;

  Case tuned(Case baseline) const {
    baseline.algorithm = rule->algorithm;
    return baseline;
  }
};

// The default's cases at the rule's smallest, middle and largest size.
std::set<Case> baselines_for(const rules::Rule& rule, site::JobShape shape,
                             const Settings& settings, const results::Manifest& manifest) {
  std::optional<Case> model;
  std::set<Count> measured;
  for (const Case& it : manifest.cases) {
    if (is_baseline(it) && it.settings == settings &&
        it.call.collective == rule.series.collective && it.call.mode == rule.series.mode &&
        it.call.memory == rule.series.memory) {
      model = model.value_or(it);
      measured.insert(it.call.bytes());
    }
  }
  Call& call = model.value().call;
  call.ranks = shape.ranks;
  call.ranks_per_node = shape.ranks_per_node;
  call.root = std::min(call.root, shape.ranks - 1);
  if (call.collective == Collective::barrier) return {*model};
  const Count unit = plan::count_for(call, 1, false) * size_bytes(call.datatype);
  const Count low = std::max({rule.from_bytes + unit - 1, *measured.begin(), unit});
  const Count high = std::max(low, std::min({rule.to_bytes, *measured.rbegin(), most_spot_bytes}));
  std::set<Case> cases;
  for (const double way : {0.0, 0.5, 1.0}) {
    const double ratio = static_cast<double>(high) / static_cast<double>(low);
    call.count =
        plan::count_for(call, std::llround(static_cast<double>(low) * std::pow(ratio, way)), false);
    if (rule.covers(call.bytes())) cases.insert(*model);
  }
  return cases;
}

std::string judge_spot(const SpotCheck& check, const std::vector<Case>& cases,
                       const results::History& history, double margin) {
  const std::string place = "in a spot check of " + describe(check.shape);
  double log_gain = 0;
  std::string objection;
  const auto history_of = [&](const Case& which) -> const results::CaseHistory& {
    return history.cases[std::ranges::lower_bound(cases, which) - cases.begin()];
  };
  for (const Case& baseline : check.baselines) {
    const results::RecordsByRound& defaults = history_of(baseline).rounds;
    const results::CaseHistory& own = history_of(check.tuned(baseline));
    std::vector<double> default_ns;
    std::vector<double> gains;
    for (const auto& [round, record] : own.rounds) {
      if (!defaults.contains(round)) continue;
      default_ns.push_back(std::max(defaults.at(round).median_ns, 1.0));
      gains.push_back(default_ns.back() / std::max(record.median_ns, 1.0));
    }
    if (gains.empty() || own.is_settled())
      return fmt::format("it got no time {}: {}", place, name_of(own.status));
    const double gain = stats::median(gains);
    const Count bytes = baseline.call.bytes();
    check.rule->evidence.push_back(
        {bytes, stats::median(default_ns), stats::median(default_ns) / gain, true});
    log_gain += std::log(gain);
    if (gain * (1 + 3 * margin) < 1)
      objection = fmt::format("it was slower at {} {}", support::format_size(bytes), place);
  }
  return log_gain <= 0 ? "it did not gain " + place : objection;
}

}  // namespace

std::set<AlgorithmKey> spot_check(rules::DecisionTable& table, const ValidationContext& context) {
  std::vector<SpotCheck> checks;
  // The cases of one call have to be adjacent.
  std::set<Case> wanted;
  for (rules::Rule& rule : table.rules) {
    const std::optional<site::JobShape> shape =
        rule.prediction ? shape_within(rule, context.site) : std::nullopt;
    if (!shape) continue;
    const SpotCheck check{&rule, *shape,
                          baselines_for(rule, *shape, table.settings, context.manifest)};
    for (const Case& baseline : check.baselines) wanted.insert({baseline, check.tuned(baseline)});
    if (!check.baselines.empty()) checks.push_back(check);
  }
  if (checks.empty()) return {};
  const std::vector<Case> cases(wanted.begin(), wanted.end());
  const results::History history = launch_spot_checks(context, cases, spot_launches);
  for (const SpotCheck& check : checks) {
    check.rule->objection = judge_spot(check, cases, history, table.margin);
    check.rule->prediction.value().spot_checked_ranks = check.shape.ranks;
  }
  table.set_aside_objected_rules();
  std::set<AlgorithmKey> failed;
  for (std::size_t id = 0; id < cases.size(); ++id) {
    const Case& which = cases[id];
    const Status status = history.cases[id].status;
    if (is_baseline(which) || !is_failure(status)) continue;
    if (!failed.emplace(which.call.collective, without_parameters(which.algorithm)).second)
      continue;
    table.add_note(fmt::format("{} is ruled out for {}, by a spot check of {}: {}", which.algorithm,
                               name_of(which.call.collective),
                               support::plural(which.call.ranks, "rank"), name_of(status)));
  }
  return failed;
}

}  // namespace collscope::tune
