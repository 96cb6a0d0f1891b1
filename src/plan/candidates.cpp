#include "plan/candidates.hpp"

#include <algorithm>

#include <collscope/error.hpp>

#include "model/algorithm_id.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::plan {
namespace {

using Assignment = std::map<std::string, std::string>;

// `shm/FORM+NAME` for each reference algorithm, with the parameters of both.
void add_hierarchies(const Catalogue::Entry& form, std::vector<CatalogueEntry>& all) {
  for (const RegisteredAlgorithm* entry : registered_algorithms()) {
    const Algorithm& between = entry->algorithm;
    if (between.collective != form.collective || entry->program) continue;
    all.push_back(
        {{form.collective, form.name + "+" + between.name, entry->file}, form.parameters});
    std::ranges::copy(between.parameters, std::back_inserter(all.back().parameters));
  }
}

std::vector<std::string> values_of(const CatalogueEntry& candidate, const std::string& name,
                                   const std::string& text) {
  const auto parameter = std::ranges::find(candidate.parameters, name, &Parameter::name);
  if (parameter == candidate.parameters.end()) return {text};
  if (parameter->kind == Parameter::Kind::shape) return support::split(text, ',');
  std::vector<std::string> values;
  const support::Scale scale =
      parameter->kind == Parameter::Kind::size ? support::size_scale : support::integer_scale;
  for (const std::int64_t value : support::parse_values(text, scale)) {
    values.push_back(std::to_string(value));
  }
  return values;
}

// Counts the combinations, so that too many are refused before any is built.
void require_few_combinations(const std::vector<CatalogueEntry>& candidates,
                              const Assignment& given) {
  std::size_t total = 0;
  for (const CatalogueEntry& candidate : candidates) {
    std::size_t combinations = 1;
    for (const auto& [name, text] : given) {
      combinations *= values_of(candidate, name, text).size();
      if (total + combinations > support::max_cases) {
        throw InputError(
            "the parameters have more than one million combinations, the limit on cases");
      }
    }
    total += combinations;
  }
}

// One for each combination of the parameters' values.
std::vector<Selected> sweep(const CatalogueEntry& candidate, const Assignment& given) {
  std::vector<Assignment> combinations{{}};
  for (const auto& [name, text] : given) {
    const std::vector<std::string> values = values_of(candidate, name, text);
    std::vector<Assignment> longer;
    for (const Assignment& before : combinations) {
      for (const std::string& value : values) longer.emplace_back(before)[name] = value;
    }
    combinations = std::move(longer);
  }
  std::vector<Selected> swept;
  for (const Assignment& combination : combinations) {
    swept.emplace_back(candidate.selected).name +=
        Arguments(candidate.parameters, combination).suffix();
  }
  return swept;
}

}  // namespace

std::vector<CatalogueEntry> all_candidates(const Catalogue& catalogue, std::string_view pattern) {
  const bool has_executors = pattern.find('@') != std::string::npos;
  const bool has_hierarchies = AlgorithmId(support::to_lower(pattern)).family == "shm" &&
                               pattern.find('+') != std::string::npos;
  std::vector<CatalogueEntry> all;
  for (const Catalogue::Entry& entry : catalogue.entries) {
    all.push_back({{entry.collective, entry.name, ""}, entry.parameters, entry.only_by_name});
    if (has_hierarchies && AlgorithmId(entry.name).family == "shm") add_hierarchies(entry, all);
  }
  for (const RegisteredAlgorithm* entry : registered_algorithms()) {
    all.push_back({{entry->algorithm.collective, entry->full_name(), entry->file},
                   entry->algorithm.parameters});
    if (!has_executors) continue;
    const CatalogueEntry plain = all.back();
    all.pop_back();
    for (const Abilities& executor : all_executors()) {
      all.emplace_back(plain).selected.name.append("@").append(executor.name);
      std::ranges::copy(executor.parameters, std::back_inserter(all.back().parameters));
    }
  }
  return all;
}

std::vector<Selected> sweep_parameters(const std::vector<CatalogueEntry>& candidates,
                                       const Assignment& given) {
  require_few_combinations(candidates, given);
  std::vector<Selected> selected;
  for (const CatalogueEntry& candidate : candidates) {
    std::ranges::move(sweep(candidate, given), std::back_inserter(selected));
  }
  return selected;
}

}  // namespace collscope::plan
