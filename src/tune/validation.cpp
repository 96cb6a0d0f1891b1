#include "tune/validation.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/rules/library_files.hpp"
#include "model/algorithm_name.hpp"
#include "support/text.hpp"
#include "tune/rule_validation.hpp"

namespace collscope::tune {
namespace {

// Each new choice of rules costs launches, so their number is limited, in case a machine fails
// every algorithm. After the last, a rule that fails leaves its sizes to the default.
constexpr int most_choices = 4;

AlgorithmKey key_of(const rules::Rule& rule) {
  return {rule.series.collective, without_parameters(rule.algorithm)};
}

// One failure rules an algorithm out at all sizes and rank counts, as it does in the search.
std::vector<rules::Rule> take_nonconforming_rules(rules::DecisionTable& table,
                                                  const ConformanceSetup& setup) {
  check_conformance(table, setup);
  std::map<AlgorithmKey, std::string> objections;
  for (const rules::Rule& rule : table.rules) {
    if (rule.objection.empty() || !objections.emplace(key_of(rule), rule.objection).second)
      continue;
    table.add_note(fmt::format("{} is ruled out: {}", describe(rule), rule.objection));
  }
  std::vector<rules::Rule> failed;
  std::erase_if(table.rules, [&](const rules::Rule& rule) {
    if (!objections.contains(key_of(rule))) return false;
    rules::Rule& copy = failed.emplace_back(rule);
    copy.objection = objections.at(key_of(rule));
    copy.is_checked = false;
    return true;
  });
  return failed;
}

}  // namespace

void choose_valid_rules(rules::DecisionTable& table, const ConformanceSetup& setup,
                        const ChooseRules& choose, const ValidationContext* context) {
  std::set<AlgorithmKey> nonconforming;
  std::vector<rules::Rule> all_failed;
  int choices_left = most_choices;
  while (true) {
    if (choices_left-- > 0) choose(nonconforming);
    rules::object_to_further_rank_counts(table);
    table.set_aside_objected_rules();
    const std::vector<rules::Rule> failed = take_nonconforming_rules(table, setup);
    for (const rules::Rule& rule : failed) nonconforming.insert(key_of(rule));
    all_failed.insert(all_failed.end(), failed.begin(), failed.end());
    if (!failed.empty()) continue;
    // Rejecting rules changes the tuning, so it has to pass the conformance program again.
    if (context == nullptr || !validate_library_rules(table, *context)) break;
    choices_left = 0;
  }
  table.rejected.insert(table.rejected.end(), all_failed.begin(), all_failed.end());
  mark_unchecked_rules(table);
}

void mark_unchecked_rules(rules::DecisionTable& table) {
  if (table.standing == rules::Standing::simulated) return;
  int unchecked = 0;
  for (rules::Rule& rule : table.rules) {
    if (rule.is_checked || rule.series.memory == Memory::device) continue;
    if (rule.layer == rules::Layer::library && table.family == LibraryFamily::intelmpi) {
      rule.objection =
          "a rule for Intel MPI has to pass the conformance program, which cannot run here";
    } else {
      ++unchecked;
    }
  }
  table.set_aside_objected_rules();
  std::erase_if(table.notes, [](const std::string& it) { return it.starts_with("UNCHECKED"); });
  if (unchecked == 0) return;
  table.add_note(
      fmt::format("UNCHECKED: the conformance program lacks the library or the nodes here for {}; "
                  "run `collscope tune --recheck DIR` in a job on the machine that they are for",
                  support::plural(unchecked, "rule")));
}

std::optional<site::Site> site_like(const std::string& version, const config::SiteConfig& config) {
  std::optional<site::Site> found;
  for (const config::LibraryConfig& library : site::available_libraries(config)) {
    try {
      site::Site site = site::detect_site(config, {library.name});
      const Catalogue& catalogue = site.libraries.front().catalogue;
      if (catalogue.library == version) return site;
      if (catalogue.family == LibraryFamily::openmpi && version.starts_with("Open MPI"))
        found = site;
    } catch (const MachineError&) {
      continue;  // it does not run here
    }
  }
  return found;
}

std::optional<site::Site> site_with(const std::string& version, const config::SiteConfig& config) {
  std::optional<site::Site> site = site_like(version, config);
  if (site && site->libraries.front().catalogue.library != version) site.reset();
  return site;
}

}  // namespace collscope::tune
