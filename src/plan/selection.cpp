#include "plan/selection.hpp"

#include <algorithm>
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "plan/candidates.hpp"
#include "support/text.hpp"

namespace collscope::plan {
namespace {

class Selector {
 public:
  Selector(const std::vector<Collective>& collectives, const Catalogue& catalogue,
           fs::path directory, bool must_match)
      : collectives_(collectives),
        catalogue_(catalogue),
        directory_(std::move(directory)),
        must_match_(must_match) {}

  void load_library_of(const std::string& pattern) const {
    const AlgorithmName name = parse_algorithm_name(pattern);
    if (is_library(name) && !name.parameters.contains("symbol")) load_algorithms(locate(name.base));
    config::programs_named({pattern}, directory_);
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

 private:
  static bool is_library(const AlgorithmName& name) { return name.base.ends_with(".so"); }

  std::string locate(const std::string& file) const {
    for (const fs::path& path : {directory_ / file, fs::path(file)}) {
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
    if (!is_told && collectives_.size() > 1) {
      throw InputError("a function has the signature of one collective; add :collective=NAME");
    }
    const Collective collective =
        is_told ? parse_collective(name.parameters.at("collective")) : collectives_.front();
    if (std::ranges::count(collectives_, collective) == 0) {
      throw InputError(fmt::format("{} is not among the collectives; add it", name_of(collective)));
    }
    return {collective, "plugin/" + name.parameters.at("symbol"), locate(name.base)};
  }

  std::vector<CatalogueEntry> programs(const AlgorithmName& name) const {
    const std::string path = config::programs_in(name).value();
    const std::vector<std::string> files = config::locate_programs(path, directory_);
    std::vector<CatalogueEntry> found;
    for (const std::string& file : files) {
      const RegisteredAlgorithm& entry = exchange::load_msccl(file);
      if (files.size() > 1 && std::ranges::count(collectives_, entry.algorithm.collective) == 0)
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
    for (CatalogueEntry& candidate : all_candidates(catalogue_, file.empty() ? name.base : "")) {
      const Selected& it = candidate.selected;
      const bool fits = file.empty() ? support::glob_matches(support::to_lower(name.base),
                                                             support::to_lower(it.name))
                                     : it.file == file;
      if (std::ranges::count(collectives_, it.collective) == 0) {
        if (fits && std::ranges::count(elsewhere, name_of(it.collective)) == 0) {
          elsewhere.push_back(name_of(it.collective));
        }
        continue;
      }
      available.push_back(it.name);
      candidate.selected.is_named = name.base.find_first_of("*?[") == std::string::npos;
      if (fits && (it.is_named || !candidate.only_by_name)) found.push_back(std::move(candidate));
    }
    if (!found.empty() || !must_match_) return found;
    if (!elsewhere.empty()) {
      throw InputError(
          fmt::format("here it is an algorithm only of {}; add that to the collectives, or see "
                      "`collscope list` for those of {}",
                      fmt::join(elsewhere, ", "), name_of(collectives_.front())));
    }
    const std::string family = AlgorithmId(support::to_lower(name.base)).family;
    if (catalogue_.is_simulated() && (family == "mpi" || family == "shm")) {
      throw InputError("a simulation has no mpi/* or shm/*; take default or ref/*");
    }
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

  const std::vector<Collective>& collectives_;
  const Catalogue& catalogue_;
  fs::path directory_;
  bool must_match_;
};

template <class Action>
void for_each_pattern(const std::vector<std::string>& patterns, bool exclusions, Action action) {
  for (const std::string& pattern : patterns) {
    if (pattern.starts_with('-') != exclusions) continue;
    try {
      action(pattern.substr(exclusions ? 1 : 0));
    } catch (const InputError& error) {
      throw InputError(fmt::format("\"{}\": {}", pattern, error.what()));
    }
  }
}

}  // namespace

std::vector<Selected> select_algorithms(const std::vector<std::string>& patterns,
                                        const std::vector<Collective>& collectives,
                                        const Catalogue& catalogue, const fs::path& directory,
                                        bool must_match) {
  const Selector selector(collectives, catalogue, directory, must_match);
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
