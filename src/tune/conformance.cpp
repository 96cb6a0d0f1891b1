#include "tune/conformance.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "support/text.hpp"
#include "tune/trial_runs.hpp"

namespace collscope::tune {
namespace {

struct RuleCall {
  rules::Rule* rule;
  rules::ConformanceCall call;
};

// Whether `call` is at least as awkward as `faulty` in every respect. The library would probably
// fail in it too, and each such failure costs two launches.
bool shares_fault(const rules::ConformanceCall& call, const rules::ConformanceCall& faulty) {
  return call.collective == faulty.collective && call.mode == faulty.mode &&
         call.bytes >= faulty.bytes && (call.bytes == 0) == (faulty.bytes == 0) &&
         call.reduction >= faulty.reduction &&
         (call.layout == faulty.layout || faulty.layout == rules::TypeLayout::plain) &&
         (call.in_place || !faulty.in_place) && (call.root != 0 || faulty.root == 0) &&
         call.is_between_groups == faulty.is_between_groups;
}

// No rule reaches an intercommunicator of these groups, and libraries skip an empty call.
bool exercises_its_rule(const rules::ConformanceCall& call) {
  return !call.is_between_groups && (call.bytes > 0 || call.collective == Collective::barrier);
}

bool is_only_in_mpi(const rules::ConformanceCall& call) {
  return call.is_between_groups || call.reduction >= rules::Reduction::max_location ||
         (call.layout != rules::TypeLayout::plain && call.layout != rules::TypeLayout::uneven);
}

// Nothing if the rule cannot be launched here.
std::optional<site::JobShape> shape_for(const rules::Rule& rule, const ConformanceSetup& setup) {
  const rules::Series& series = rule.series;
  const site::Site& site = setup.site;
  if (series.memory == Memory::device) return std::nullopt;
  if (rule.prediction) return shape_within(rule, site);
  if (!setup.fits_all_rules && !fits_site(series, site)) return std::nullopt;
  const site::JobShape by_site{series.ranks, 0};
  if (series.nodes == 0 || series.nodes > site.nodes || series.ranks % series.nodes != 0 ||
      site.nodes_for(by_site) == series.nodes) {
    return by_site;
  }
  return site::JobShape{series.ranks, series.ranks / series.nodes};
}

class ConformanceCheck {
 public:
  ConformanceCheck(rules::DecisionTable& table, const ConformanceSetup& setup, site::JobShape shape)
      : table_(table), setup_(setup), shape_(shape), without_rules_(table) {
    without_rules_.rules.clear();
  }

  // Returns whether all the rules pass while `tuning` is in force.
  bool passes(const std::vector<rules::Rule*>& rules, const rules::DecisionTable& tuning) {
    std::vector<RuleCall> pending;
    for (rules::Rule* rule : rules) {
      for (const rules::ConformanceCall& call : calls_of(*rule)) {
        pending.push_back({rule, call});
      }
    }
    std::set<const rules::Rule*> tried;
    std::vector<RuleCall> overwriting;
    while (true) {
      std::erase_if(pending, [&](const RuleCall& it) { return is_pointless(it); });
      if (pending.empty()) break;
      const ConformanceResult result = launch(tuning, pending);
      for (const auto& [rule, call] : std::span(pending).first(result.passed)) {
        if (exercises_its_rule(call)) tried.insert(rule);
      }
      for (const std::size_t i : result.overwriting) overwriting.push_back(pending[i]);
      if (result.passed == pending.size()) {
        if (!result.failure.empty()) judge_ending(result, pending, rules);
        break;
      }
      judge_call(result, pending[result.passed]);
      pending.erase(pending.begin(), pending.begin() + static_cast<Count>(result.passed) + 1);
    }
    if (!overwriting.empty()) judge_overwriting(overwriting);
    for (rules::Rule* rule : rules) {
      if (rule->objection.empty() && !tried.contains(rule)) {
        rule->objection = "none of its calls could be checked";
      }
      rule->is_checked = rule->objection.empty();
    }
    return std::ranges::all_of(rules, &rules::Rule::is_checked);
  }

 private:
  std::vector<rules::ConformanceCall> calls_of(rules::Rule rule) const {
    rule.series.ranks = shape_.ranks;
    std::vector<rules::ConformanceCall> calls = rules::conformance_calls(rule, table_.commutative);
    if (table_.family == LibraryFamily::gloo) std::erase_if(calls, is_only_in_mpi);
    return calls;
  }

  ConformanceResult launch(const rules::DecisionTable& tuning,
                           const std::vector<RuleCall>& wanted) const {
    std::vector<rules::ConformanceCall> calls;
    for (const RuleCall& it : wanted) calls.push_back(it.call);
    return launch_conformance(setup_, tuning, shape_, calls);
  }

  bool is_pointless(const RuleCall& it) const {
    return !it.rule->objection.empty() ||
           std::ranges::any_of(library_faults_, [&](const rules::ConformanceCall& faulty) {
             return shares_fault(it.call, faulty);
           });
  }

  void judge_call(const ConformanceResult& result, const RuleCall& failed) {
    const ConformanceResult alone = launch(without_rules_, {failed});
    if (alone.passed == 1) {
      failed.rule->objection = fmt::format("a legal {} {}; see {}", describe(failed.call),
                                           result.failure, result.log.string());
      return;
    }
    library_faults_.push_back(failed.call);
    table_.add_note(fmt::format("{} has a fault of its own on {}: without any rule, a legal {} {}",
                                table_.library, support::plural(shape_.ranks, "rank"),
                                describe(failed.call), alone.failure));
  }

  // MPI allows it, but programs rely on the rest of the buffer wherever the library keeps it.
  void judge_overwriting(const std::vector<RuleCall>& calls) {
    const ConformanceResult alone = launch(without_rules_, calls);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const auto& [rule, call] = calls[i];
      if (alone.overwriting.contains(i) || !rule->objection.empty()) continue;
      rule->objection = fmt::format("a {} overwrote the rest of its buffer", describe(call));
    }
  }

  // A failure at exit cannot be traced to one call, so it counts against every rule of the launch.
  void judge_ending(const ConformanceResult& result, const std::vector<RuleCall>& calls,
                    const std::vector<rules::Rule*>& rules) {
    const ConformanceResult alone = launch(without_rules_, calls);
    if (alone.passed == calls.size() && !alone.failure.empty()) return;
    for (rules::Rule* rule : rules) {
      if (!rule->objection.empty()) continue;
      rule->objection = fmt::format("the conformance program {} as it ended; see {}",
                                    result.failure, result.log.string());
    }
  }

  rules::DecisionTable& table_;
  const ConformanceSetup& setup_;
  site::JobShape shape_;
  rules::DecisionTable without_rules_;
  std::vector<rules::ConformanceCall> library_faults_;
};

// `collscope exec` hides a library rule that a preload rule covers. It still applies under env.sh,
// and to calls that the preload library passes through.
bool is_under_a_preload_rule(const rules::Rule& rule, const rules::DecisionTable& table) {
  return rule.layer == rules::Layer::library &&
         std::ranges::any_of(table.rules, [&](const rules::Rule& it) {
           return it.layer == rules::Layer::preload && it.serves(rule.series) &&
                  it.from_bytes <= rule.to_bytes && rule.from_bytes <= it.to_bytes;
         });
}

}  // namespace

// Intel MPI applies a rule to communicators of every size, of which three is a small awkward one.
void check_on_three_ranks(rules::DecisionTable& table, const ConformanceSetup& setup,
                          const rules::DecisionTable& library_only) {
  constexpr int ranks = 3;
  std::map<rules::Rule*, rules::Rule> copies;
  std::vector<rules::Rule*> checked;
  for (rules::Rule& rule : table.rules) {
    if (rule.layer != rules::Layer::library || !rule.is_checked || rule.series.ranks == ranks)
      continue;
    checked.push_back(&(copies[&rule] = rule));
  }
  ConformanceCheck(table, setup, {ranks}).passes(checked, library_only);
  for (const auto& [rule, copy] : copies) {
    rule->objection = copy.objection;
    rule->is_checked = copy.is_checked;
  }
}

void check_conformance(rules::DecisionTable& table, const ConformanceSetup& setup) {
  const Catalogue& catalogue = setup.site.libraries.front().catalogue;
  if (catalogue.is_simulated() || catalogue.library != table.library) return;
  const rules::DecisionTable whole = table;
  rules::DecisionTable library_only = table;
  std::erase_if(library_only.rules,
                [](const rules::Rule& it) { return it.layer == rules::Layer::preload; });
  struct Groups {
    std::vector<rules::Rule*> hidden;
    std::vector<rules::Rule*> visible;
  };
  std::map<site::JobShape, Groups> by_shape;
  for (rules::Rule& rule : table.rules) {
    const std::optional<site::JobShape> shape = shape_for(rule, setup);
    if (!shape) continue;
    Groups& groups = by_shape[*shape];
    (is_under_a_preload_rule(rule, table) ? groups.hidden : groups.visible).push_back(&rule);
  }
  for (const auto& [shape, groups] : by_shape) {
    ConformanceCheck check(table, setup, shape);
    // A faulty rule of the library would be blamed on the preload rule that passes calls to it.
    if (check.passes(groups.hidden, library_only)) check.passes(groups.visible, whole);
  }
  if (table.family == LibraryFamily::intelmpi) check_on_three_ranks(table, setup, library_only);
}

}  // namespace collscope::tune
