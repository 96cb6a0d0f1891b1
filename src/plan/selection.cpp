#include "plan/selection.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "model/nccl_names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::plan {
namespace {

struct CatalogueEntry {
  Selected selected;
  std::vector<Parameter> parameters;
  bool only_by_name = false;
};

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

std::vector<Assignment> combinations_of(const CatalogueEntry& candidate, const Assignment& given) {
  std::vector<Assignment> combinations{{}};
  for (const auto& [name, text] : given) {
    const std::vector<std::string> values = values_of(candidate, name, text);
    std::vector<Assignment> longer;
    for (const Assignment& before : combinations) {
      for (const std::string& value : values) longer.emplace_back(before)[name] = value;
    }
    combinations = std::move(longer);
  }
  return combinations;
}

// Other executors and hierarchies would swamp a wildcard, so the pattern must have their sign.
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
    const CatalogueEntry plain{{entry->algorithm.collective, entry->full_name(), entry->file},
                               entry->algorithm.parameters};
    if (!has_executors) {
      all.push_back(plain);
      continue;
    }
    for (const Abilities& executor : all_executors()) {
      all.emplace_back(plain).selected.name.append("@").append(executor.name);
      std::ranges::copy(executor.parameters, std::back_inserter(all.back().parameters));
    }
  }
  return all;
}

// One for each candidate and combination of the values, which are lists or ranges.
std::vector<Selected> sweep_parameters(const std::vector<CatalogueEntry>& candidates,
                                       const Assignment& given) {
  require_few_combinations(candidates, given);
  std::vector<Selected> selected;
  for (const CatalogueEntry& candidate : candidates) {
    for (const Assignment& combination : combinations_of(candidate, given)) {
      Assignment shown = combination;
      // Otherwise a sweep through the usual values would not hold the baseline.
      if (candidate.selected.name == nccl_default) {
        const Arguments values(candidate.parameters, combination);
        const Arguments usual(candidate.parameters, {});
        std::erase_if(shown, [&](const auto& it) { return values[it.first] == usual[it.first]; });
      }
      selected.emplace_back(candidate.selected).name +=
          Arguments(candidate.parameters, shown).suffix();
    }
  }
  return selected;
}

struct Selector {
  const std::vector<Collective>& collectives;
  const Catalogue& catalogue;
  const fs::path& directory;
  bool must_match;

  void load_library_of(const std::string& pattern) const {
    const AlgorithmName name = parse_algorithm_name(pattern);
    if (is_library(name) && !name.parameters.contains("symbol")) load_algorithms(locate(name.base));
    config::programs_named({pattern}, directory);
  }

  std::vector<Selected> matches(const std::string& pattern) const {
    const AlgorithmName name = parse_algorithm_name(pattern);
    if (is_library(name) && name.parameters.contains("symbol")) return {function(name)};
    std::vector<CatalogueEntry> found = config::programs_in(name) ? programs(name) : named(name);
    // With a wildcard, a parameter picks the algorithms that have it.
    const auto takes_all = [&](const CatalogueEntry& candidate) {
      return std::ranges::all_of(name.parameters, [&](const auto& given) {
        return std::ranges::count(candidate.parameters, given.first, &Parameter::name) > 0;
      });
    };
    if (std::ranges::any_of(found, takes_all)) std::erase_if(found, std::not_fn(takes_all));
    return sweep_parameters(found, name.parameters);
  }

  static bool is_library(const AlgorithmName& name) { return name.base.ends_with(".so"); }

  std::string locate(const std::string& file) const {
    for (const fs::path& path : {directory / file, fs::path(file)}) {
      if (fs::exists(path)) return fs::absolute(path).lexically_normal().string();
    }
    throw InputError(fmt::format("there is no file {}; check the path", file));
  }

  Selected function(const AlgorithmName& name) const {
    const std::vector<std::string> keys{"symbol", "collective"};
    for (const auto& [key, value] : name.parameters) {
      if (std::ranges::count(keys, key) > 0) continue;
      throw InputError(
          fmt::format("unknown parameter \"{}\"; {}", key, support::suggest(key, keys)));
    }
    const bool is_told = name.parameters.contains("collective");
    if (!is_told && collectives.size() > 1) {
      throw InputError("a function has the signature of one collective; add :collective=NAME");
    }
    const Collective collective =
        is_told ? parse_collective(name.parameters.at("collective")) : collectives.front();
    if (std::ranges::count(collectives, collective) == 0) {
      throw InputError(fmt::format("{} is not among the collectives; add it", name_of(collective)));
    }
    if (is_point_to_point(collective)) {
      throw InputError(fmt::format("{} is no single function of MPI, so none can take its place",
                                   name_of(collective)));
    }
    return {collective, "plugin/" + name.parameters.at("symbol"), locate(name.base)};
  }

  std::vector<CatalogueEntry> programs(const AlgorithmName& name) const {
    const std::string path = config::programs_in(name).value();
    const std::vector<std::string> files = config::locate_programs(path, directory);
    std::vector<CatalogueEntry> found;
    for (const std::string& file : files) {
      const RegisteredAlgorithm& entry = exchange::load_msccl(file);
      if (files.size() > 1 && std::ranges::count(collectives, entry.algorithm.collective) == 0)
        continue;
      for (CatalogueEntry& it : named({entry.full_name() + name.base.substr(path.size()), {}})) {
        if (it.selected.file == file) found.push_back(std::move(it));
      }
    }
    return found;
  }

  std::vector<CatalogueEntry> named(const AlgorithmName& name) const {
    const std::string file = is_library(name) ? locate(name.base) : "";
    std::vector<CatalogueEntry> found;
    std::vector<std::string> available;
    std::vector<std::string_view> elsewhere;
    for (CatalogueEntry& candidate : all_candidates(catalogue, file.empty() ? name.base : "")) {
      const Selected& it = candidate.selected;
      const bool fits = file.empty() ? support::glob_matches(support::to_lower(name.base),
                                                             support::to_lower(it.name))
                                     : it.file == file;
      if (std::ranges::count(collectives, it.collective) == 0) {
        if (fits && std::ranges::count(elsewhere, name_of(it.collective)) == 0) {
          elsewhere.push_back(name_of(it.collective));
        }
        continue;
      }
      available.push_back(it.name);
      candidate.selected.is_named = name.base.find_first_of("*?[") == std::string::npos;
      if (fits && (it.is_named || !candidate.only_by_name)) found.push_back(std::move(candidate));
    }
    if (!found.empty() || !must_match) return found;
    if (!elsewhere.empty()) {
      throw InputError(
          fmt::format("here it is an algorithm only of {}; add that to the collectives, or see "
                      "`collscope list` for those of {}",
                      fmt::join(elsewhere, ", "), name_of(collectives.front())));
    }
    const std::string family = AlgorithmId(support::to_lower(name.base)).family;
    if (catalogue.is_simulated() && (family == "mpi" || family == "shm")) {
      throw InputError("a simulation has no mpi/* or shm/*; take default or ref/*");
    }
    if (family == "gloo" && catalogue.family != LibraryFamily::gloo)
      throw InputError("it is an algorithm of Gloo's; add --libraries gloo");
    if (family == "shmem")
      throw InputError(
          "this MPI library comes without OpenSHMEM; Open MPI has it where it is built with UCX");
    if (name.parameters.contains("symbol")) {
      throw InputError(
          "a function comes from a shared library, FILE.so; build one with mpicc -shared -fPIC");
    }
    throw InputError(fmt::format("no algorithm matches; {} (see `collscope list`)",
                                 support::suggest(name.base, available)));
  }
};

template <class Action>
void for_each_pattern(const std::vector<std::string>& patterns, bool exclusions, Action action) {
  for (const std::string& pattern : patterns) {
    if (pattern.starts_with('-') != exclusions) continue;
    support::at_place(fmt::format("\"{}\"", pattern),
                      [&] { action(pattern.substr(exclusions ? 1 : 0)); });
  }
}

}  // namespace

std::vector<Selected> select_algorithms(const std::vector<std::string>& patterns,
                                        const std::vector<Collective>& collectives,
                                        const Catalogue& catalogue, const fs::path& directory,
                                        bool must_match) {
  const Selector selector{collectives, catalogue, directory, must_match};
  for_each_pattern(patterns, false, [&](const std::string& p) { selector.load_library_of(p); });

  std::vector<Selected> selected;
  using Key = std::pair<Collective, std::string>;
  std::map<Key, std::size_t> position;
  for_each_pattern(patterns, false, [&](const std::string& pattern) {
    for (const Selected& it : selector.matches(pattern)) {
      const auto [entry, is_new] = position.try_emplace({it.collective, it.name}, selected.size());
      Selected& known = is_new ? selected.emplace_back(it) : selected[entry->second];
      support::require_case_limit(selected.size());
      known.is_named = known.is_named || it.is_named;
      if (known.file != it.file) {
        throw InputError(fmt::format("{} is also in {}; rename one", it.name, known.file));
      }
    }
  });
  for_each_pattern(patterns, true, [&](const std::string& pattern) {
    std::set<Key> unwanted;
    for (const Selected& it : selector.matches(pattern)) unwanted.emplace(it.collective, it.name);
    // A name without parameters excludes all their values.
    std::erase_if(selected, [&](const Selected& it) {
      return unwanted.contains({it.collective, it.name}) ||
             unwanted.contains({it.collective, without_parameters(it.name)});
    });
  });
  if (selected.empty()) throw InputError("no algorithm is left; name some to include, such as '*'");
  return selected;
}

}  // namespace collscope::plan
