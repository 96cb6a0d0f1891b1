#include "cli/case_filter.hpp"

#include <algorithm>
#include <numeric>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "plan/cases.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

// A name without parameters stands for all their values.
bool matches_name(const std::string& glob, const std::string& name) {
  return !name.empty() &&
         (glob_matches(glob, to_lower(name)) || glob_matches(glob + ":*", to_lower(name)));
}

// An imported algorithm answers to our name and to its source's.
bool matches_patterns(const std::vector<std::string>& patterns, const Row& row) {
  const auto is_exclusion = [](const std::string& pattern) { return pattern.starts_with('-'); };
  bool is_wanted = std::ranges::all_of(patterns, is_exclusion);
  for (const std::string& pattern : patterns) {
    const std::string glob = to_lower(pattern.substr(is_exclusion(pattern) ? 1 : 0));
    if (!matches_name(glob, row.which.algorithm) && !matches_name(glob, row.source_algorithm))
      continue;
    if (is_exclusion(pattern)) return false;
    is_wanted = true;
  }
  return is_wanted;
}

struct Criterion {
  const char* key;
  bool (*allows)(const Experiment&, const Row&);
  std::string (*value)(const Case&);
};

template <class Values, class Value>
bool is_among(const Values& values, const Value& value) {
  return std::ranges::count(values, value) > 0;
}

using Wish = const Experiment&;
constexpr std::array<Criterion, 8> criteria{{
    {"collectives",
     [](Wish e, const Row& r) { return is_among(e.collectives, r.which.call.collective); },
     [](const Case& c) { return std::string(name_of(c.call.collective)); }},
    {"algorithms", [](Wish e, const Row& r) { return matches_patterns(e.algorithms, r); },
     [](const Case& c) { return c.algorithm; }},
    {"ranks", [](Wish e, const Row& r) { return is_among(e.ranks, r.which.call.world_ranks()); },
     [](const Case& c) { return std::to_string(c.call.world_ranks()); }},
    {"sizes",
     [](Wish e, const Row& r) {
       return std::ranges::any_of(e.sizes_bytes, [&](Count size) {
         return count_for(r.which.call, size, e.size_is_block) == r.which.call.count;
       });
     },
     [](const Case& c) { return format_size(c.call.bytes()); }},
    {"datatypes", [](Wish e, const Row& r) { return is_among(e.datatypes, r.which.call.datatype); },
     [](const Case& c) { return std::string(name_of(c.call.datatype)); }},
    {"roots", [](Wish e, const Row& r) { return is_among(e.roots, r.which.call.root); },
     [](const Case& c) { return std::to_string(c.call.root); }},
    {"libraries", [](Wish e, const Row& r) { return is_among(e.libraries, r.which.library); },
     [](const Case& c) { return c.library; }},
    {"settings",
     [](Wish e, const Row& r) {
       return std::ranges::all_of(e.settings, [&](const SettingAxis& axis) {
         const auto own =
             std::ranges::find(r.which.settings, axis.name, &Settings::value_type::first);
         return own != r.which.settings.end() && is_among(axis.values, own->second);
       });
     },
     [](const Case& c) { return c.settings.empty() ? "none" : to_string(c.settings); }},
}};

}  // namespace

std::vector<int> choose_cases(const Summary& summary, std::map<std::string, std::string> flags) {
  flags.erase("ranks_per_node");
  const Experiment wish = read_experiment(std::nullopt, flags);
  std::vector<int> ids(summary.rows.size());
  std::iota(ids.begin(), ids.end(), 0);
  for (const Criterion& criterion : criteria) {
    if (!flags.contains(criterion.key)) continue;
    std::vector<std::string> others;
    std::erase_if(ids, [&](int id) {
      const Case& which = summary.rows[id].which;
      if (criterion.allows(wish, summary.rows[id])) return false;
      if (!is_among(others, criterion.value(which))) others.push_back(criterion.value(which));
      return true;
    });
    if (!ids.empty()) continue;
    throw InputError(fmt::format("--{}: the run has no such case; {}", criterion.key,
                                 suggest(flags.at(criterion.key), others)));
  }
  return ids;
}

}  // namespace collscope
