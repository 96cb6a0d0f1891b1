#include "tune/rule_validation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "formats/rules/library_files.hpp"
#include "model/nccl_names.hpp"
#include "stats/shift.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tune/options.hpp"
#include "tune/rule_probes.hpp"

namespace collscope::tune {
namespace {

using Variables = std::map<std::string, std::string>;
// For each case, its Observation's fingerprint or what NCCL logged for it. A case is missing if its
// launch died first.
using Fingerprints = std::map<Case, std::string>;

class RuleValidator {
 public:
  RuleValidator(rules::DecisionTable& table, const ValidationContext& context)
      : table_(table),
        site_(context.site),
        context_{site_, context.manifest, context.directory, context.execute},
        catalogue_(site_.libraries.front().catalogue) {
    // Our file takes the place of any that the site has.
    site_.libraries.front().catalogue.forcing_changes_default.clear();
    for (rules::Rule& rule : table.rules) {
      if (rule.layer == rules::Layer::library) rules_.push_back(&rule);
    }
  }

  void run() {
    if (rules_.empty()) return;
    std::set<Case> plain;
    std::set<Case> forced;
    for (const rules::Rule* rule : rules_) {
      for (const Call& call : probes_[rule] = probes_of(*rule, context_)) {
        plain.insert(case_of(call));
        forced.insert({case_of(call), case_of(call, rule_at(call))});
      }
    }
    Fingerprints expected = observe(forced, variables_without_file(), "plain");
    loaded_ = observe(plain, variables_for_rules(context_, table_.rules), "loaded");
    for (rules::Rule* rule : rules_) require_observations(*rule, expected);
    for (rules::Rule* rule : rules_) {
      if (rule->objection.empty()) compare(*rule, expected);
    }
    if (catalogue_.family == LibraryFamily::openmpi) poison_the_undecided(plain);
    if (catalogue_.family == LibraryFamily::mpich || catalogue_.family == LibraryFamily::intelmpi)
      guard_other_sizes(expected);
  }

 private:
  const rules::Rule* rule_at(const Call& call) const {
    const auto found = std::ranges::find_if(rules_, [&](const rules::Rule* it) {
      return it->serves({call.collective, call.ranks, 0, call.memory}) && it->covers(call.bytes());
    });
    return found == rules_.end() ? nullptr : *found;
  }

  Case case_of(const Call& call, const rules::Rule* rule = nullptr) const {
    const char* baseline = call.memory == Memory::device ? nccl_default : default_algorithm;
    return {call, rule != nullptr ? rule->algorithm : baseline, "", site_.libraries.front().name,
            table_.settings};
  }

  // What the rules need beside their file. Intel MPI's variables are the rules themselves, and give
  // the calls outside them preset 0.
  Variables variables_without_file() const {
    Variables variables = rules::write_library_files(table_.rules, catalogue_).variables;
    for (auto& [name, value] : variables) {
      if (name.starts_with("I_MPI_ADJUST_")) value = "0";
    }
    return variables;
  }

  Fingerprints observe(const std::set<Case>& cases, Variables variables, const std::string& name) {
    variables[proving_variable] = name == "plain" ? "plain" : "loaded";
    // Otherwise MPICH's own shared memory hides the traffic.
    if (catalogue_.family == LibraryFamily::mpich) variables["MPIR_CVAR_NOLOCAL"] = "1";
    const results::History history =
        launch_trial(context_, {cases.begin(), cases.end()}, variables, name.c_str()).second;
    Fingerprints fingerprints;
    std::size_t id = 0;
    for (const Case& which : cases) {
      const results::CaseHistory& known = history.cases[id++];
      if (!known.observation) continue;
      const Observation& seen = *known.observation;
      fingerprints[which] = which.call.memory == Memory::device ? seen.algorithm : seen.fingerprint;
    }
    return fingerprints;
  }

  // At another rank count, only a launch that died with the file and not without it counts.
  void require_observations(rules::Rule& rule, const Fingerprints& expected) const {
    for (const Call& call : probes_.at(&rule)) {
      if (call.memory == Memory::host && !can_observe(catalogue_.family, call)) continue;
      const bool has_plain = expected.contains(case_of(call, rule_at(call)));
      const bool has_loaded = loaded_.contains(case_of(call));
      if (has_plain ? has_loaded : !rule.covers_ranks(call.ranks)) continue;
      rule.validation = rules::RuleValidation::unverified;
      rule.objection = fmt::format("the launch that was to prove its file on {} died",
                                   support::plural(call.ranks, "rank"));
      return;
    }
  }

  void compare(rules::Rule& rule, Fingerprints& expected) {
    bool is_seen = !probes_[&rule].empty();
    bool differs_from_default = false;
    for (const Call& call : probes_[&rule]) {
      const rules::Rule* covering = rule_at(call);
      const std::string& wanted = expected[case_of(call, covering)];
      const std::string& got = loaded_[case_of(call)];
      // A probe inside a neighbouring rule is judged with that rule. Traffic at other rank counts
      // need not be visible.
      if (covering != nullptr && covering != &rule) continue;
      if (wanted.empty() || wanted == unseen_fingerprint) {
        is_seen = is_seen && !rule.covers_ranks(call.ranks);
      } else if (got != wanted) {
        rule.objection =
            fmt::format("the library did not follow its file at {} on {}",
                        support::format_size(call.bytes()), support::plural(call.ranks, "rank"));
      }
      differs_from_default = differs_from_default || wanted != expected[case_of(call)];
    }
    rule.validation = !is_seen || !rule.objection.empty() ? rules::RuleValidation::unverified
                      : differs_from_default              ? rules::RuleValidation::obeyed
                                                          : rules::RuleValidation::consistent;
  }

  // Replaces the algorithm of each undecided rule by one that does not exist, so that exactly its
  // calls must fail. Alternate rules go in separate launches, which also tests the threshold
  // between two neighbours.
  void poison_the_undecided(const std::set<Case>& cases) {
    for (const std::size_t parity : {0U, 1U}) {
      std::vector<rules::Rule> copy;
      std::set<const rules::Rule*> poisoned;
      for (std::size_t i = 0; i < rules_.size(); ++i) {
        copy.push_back(*rules_[i]);
        if (i % 2 != parity || rules_[i]->validation == rules::RuleValidation::obeyed ||
            !rules_[i]->objection.empty() || probes_[rules_[i]].empty() ||
            rules_[i]->series.memory == Memory::device) {
          continue;
        }
        copy.back().algorithm = rules::poisoned_algorithm;
        poisoned.insert(rules_[i]);
      }
      if (poisoned.empty()) continue;
      const Fingerprints fingerprints =
          observe(cases, variables_for_rules(context_, copy), "poisoned");
      for (rules::Rule* rule : rules_) {
        const auto was_seen = [&](const Call& call) {
          return fingerprints.contains(case_of(call));
        };
        const auto is_as_predicted = [&](const Call& call) {
          return fingerprints.at(case_of(call)) ==
                 (poisoned.contains(rule_at(call)) ? "" : loaded_[case_of(call)]);
        };
        if (!poisoned.contains(rule) || !std::ranges::all_of(probes_[rule], was_seen)) continue;
        if (std::ranges::all_of(probes_[rule], is_as_predicted)) {
          rule->validation = rules::RuleValidation::obeyed;
        } else {
          rule->objection = "the library does not consult its file for these calls";
        }
      }
    }
  }

  // MPICH consults its file only if the device's own collective is off, and Intel MPI drops its
  // own tuning. That affects all sizes, so those outside the rules must be shown not to suffer.
  void guard_other_sizes(Fingerprints& expected) {
    std::set<Case> outside;
    for (const auto& [which, fingerprint] : expected) {
      if (is_baseline(which) && which.call.memory == Memory::host &&
          rule_at(which.call) == nullptr) {
        outside.insert(which);
      }
    }
    Fingerprints untouched = observe(outside, {}, "plain");
    std::set<Case> suspects;
    for (const Case& which : outside) {
      const Call& call = which.call;
      const bool spans_nodes = site_.nodes_for(site::JobShape::of(call)) > 1;
      if (!spans_nodes && untouched[which].starts_with("traffic") &&
          untouched[which] == expected[which])
        continue;
      for (const Call& it : measured_calls({call.collective, call.ranks}, context_.manifest)) {
        if (rule_at(it) == nullptr) suspects.insert(case_of(it));
      }
    }
    for (const rules::Rule* rule :
         catalogue_.family == LibraryFamily::intelmpi ? rules_ : decltype(rules_){}) {
      for (const Call& it : measured_calls(rule->series, context_.manifest)) {
        if (it.memory == Memory::host && rule_at(it) == nullptr) suspects.insert(case_of(it));
      }
    }
    if (!suspects.empty()) reject_if_slower({suspects.begin(), suspects.end()});
  }

  void reject_if_slower(const std::vector<Case>& cases) {
    constexpr int launches = 4;
    const results::History before = launch_trial(context_, cases, {}, "timed", launches).second;
    const results::History after =
        launch_trial(context_, cases, variables_for_rules(context_, table_.rules), "timed",
                     launches)
            .second;
    const auto times_of = [](const results::CaseHistory& known) {
      std::vector<double> times;
      for (const auto& [round, record] : known.rounds) times.push_back(record.median_ns);
      std::ranges::sort(times);
      return times;
    };
    for (std::size_t id = 0; id < cases.size(); ++id) {
      const Call& call = cases[id].call;
      const std::vector<double> old_ns = times_of(before.cases[id]);
      const std::vector<double> new_ns = times_of(after.cases[id]);
      if (old_ns.size() < launches ||
          (new_ns.size() == launches &&
           stats::estimate_shifts({{old_ns, new_ns}})[0].p_above(1.1) > 0.01)) {
        continue;
      }
      for (rules::Rule* rule : rules_) {
        if (rule->series.collective != call.collective) continue;
        rule->objection =
            fmt::format("it needs {} off, which slows {}",
                        catalogue_.family == LibraryFamily::mpich ? "MPICH's device collective"
                                                                  : "Intel MPI's own tuning",
                        support::format_size(call.bytes()));
      }
    }
  }

  rules::DecisionTable& table_;
  site::Site site_;
  ValidationContext context_;
  const Catalogue& catalogue_;
  std::vector<rules::Rule*> rules_;
  std::map<const rules::Rule*, std::vector<Call>> probes_;
  Fingerprints loaded_;
};

}  // namespace

bool validate_library_rules(rules::DecisionTable& table, const ValidationContext& context) {
  // Removing a rule changes the file, so the new file has to be validated too.
  for (bool has_changed = false;; has_changed = true) {
    RuleValidator(table, context).run();
    if (!table.set_aside_objected_rules()) return has_changed;
  }
}

}  // namespace collscope::tune
