#include "tune/reach_of_rules.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "formats/rules/library_files.hpp"
#include "model/algorithm_id.hpp"

namespace collscope::tune {
namespace {

struct DoubtfulCalls {
  std::string component;
  std::vector<int> ids{};
};

// By the call without its size.
std::map<Call, DoubtfulCalls> find_doubtful_calls(const ValidationContext& context,
                                                  const Settings& settings) {
  const Catalogue& catalogue = context.site.libraries.front().catalogue;
  std::map<Call, DoubtfulCalls> doubtful;
  for (const Catalogue::Entry& entry : catalogue.entries) {
    if (!entry.outranks_rules) continue;
    const std::string component = AlgorithmId(entry.name).name;
    const Settings::value_type off{priority_variable(entry), "0"};
    if (std::ranges::count(settings, off) > 0) continue;
    for (int id = 0; id < std::ssize(context.manifest.cases); ++id) {
      const Case& which = context.manifest.cases[id];
      const Abilities& abilities = abilities_of(which.algorithm);
      if (which.settings != settings || !abilities.is_forced || abilities.is_component ||
          context.manifest.skipped.contains(id) ||
          !takes_before_rules(entry, which.call, context.site)) {
        continue;
      }
      doubtful.try_emplace(which.call.without_size(), DoubtfulCalls{component})
          .first->second.ids.push_back(id);
    }
  }
  return doubtful;
}

}  // namespace

std::string priority_variable(const Catalogue::Entry& component) {
  return fmt::format("OMPI_MCA_coll_{}_priority", AlgorithmId(component.name).name);
}

bool takes_before_rules(const Catalogue::Entry& component, const Call& call,
                        const site::Site& site) {
  return component.collective == call.collective && call.memory == Memory::host &&
         !component.refuses(call, site.nodes_for(site::JobShape::of(call)));
}

std::map<int, std::string> cases_beyond_rules(const ValidationContext& context,
                                              const Settings& settings) {
  const std::map<Call, DoubtfulCalls> doubtful = find_doubtful_calls(context, settings);
  if (doubtful.empty()) return {};
  std::vector<Case> probes;
  std::map<rules::Series, rules::Rule> poisoned;
  for (const auto& [kind, calls] : doubtful) {
    Case& probe = probes.emplace_back(context.manifest.cases[calls.ids.front()]);
    probe.algorithm = default_algorithm;
    // The library's own small collectives, with which a component sets itself up, must not fail.
    constexpr Count unusual_count = 1009;
    if (kind.collective != Collective::barrier) {
      probe.call.count = unusual_count * (has_blocks(kind.collective) ? kind.ranks : 1);
    }
    const rules::Series series{kind.collective, kind.ranks};
    poisoned[series] = {series, rules::Layer::library, probe.call.bytes(), probe.call.bytes(),
                        rules::poisoned_algorithm};
  }
  std::vector<rules::Rule> file;
  file.reserve(poisoned.size());
  for (const auto& [series, rule] : poisoned) file.push_back(rule);

  site::Site site = context.site;
  site.libraries.front().catalogue.forcing_changes_default.clear();
  const ValidationContext own{site, context.manifest, context.directory, context.execute};
  std::map<std::string, std::string> variables = variables_for_rules(own, file);
  variables[proving_variable] = "loaded";
  const results::History history = launch_trial(own, probes, variables, "reach").second;

  std::map<int, std::string> beyond;
  std::size_t position = 0;
  for (const auto& [kind, calls] : doubtful) {
    const std::optional<Observation>& seen = history.cases[position++].observation;
    if (!seen || seen->fingerprint.empty()) continue;
    for (const int id : calls.ids) {
      beyond[id] = fmt::format(
          "{0} takes these calls before Open MPI consults its rules; to tune without it, give "
          "--settings OMPI_MCA_coll_{0}_priority=0",
          calls.component);
    }
  }
  return beyond;
}

void note_algorithms_left_out(rules::DecisionTable& table, const results::Manifest& manifest,
                              const std::map<int, std::string>& reasons) {
  std::map<std::string, std::map<std::string, std::set<std::string>>> by_reason;
  for (const auto& [id, reason] : reasons) {
    const Case& which = manifest.cases[id];
    if (!abilities_of(which.algorithm).is_forced) continue;
    by_reason[reason][rules::function_name(which.call.collective, which.call.mode)].insert(
        which.algorithm);
  }
  for (const auto& [reason, by_function] : by_reason) {
    std::vector<std::string> groups;
    for (const auto& [function, names] : by_function) {
      groups.push_back(fmt::format("{} for {}", fmt::join(names, ", "), function));
    }
    table.add_note(fmt::format("Not timed ({}): {}", reason, fmt::join(groups, "; ")));
  }
}

}  // namespace collscope::tune
