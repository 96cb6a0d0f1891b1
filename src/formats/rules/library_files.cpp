#include "formats/rules/library_files.hpp"

#include <algorithm>
#include <set>

#include "formats/rules/writers.hpp"
#include "model/algorithm_id.hpp"
#include "support/text.hpp"

namespace collscope::rules {

RulesByCollective group_library_rules(std::vector<Rule> rules) {
  std::erase_if(rules, [](const Rule& it) {
    return it.layer != Layer::library || it.series.memory == Memory::device;
  });
  std::ranges::stable_sort(rules, {}, &Rule::from_bytes);
  std::map<Collective, std::set<int>> borders;
  for (const Rule& rule : rules)
    borders[rule.series.collective].insert({rule.series.ranks, rule.most_ranks() + 1});
  RulesByCollective grouped;
  for (const Rule& rule : rules) {
    for (auto border = borders[rule.series.collective].find(rule.series.ranks);
         *border <= rule.most_ranks(); ++border) {
      Rule& part = grouped[rule.series.collective][*border].emplace_back(rule);
      part.series.ranks = *border;
      if (part.prediction) part.prediction->most_ranks = *std::next(border) - 1;
    }
  }
  return grouped;
}

bool is_among(const std::string& algorithm, const char* names) {
  return AlgorithmId(algorithm).family == "mpi" &&
         std::ranges::count(support::split(names, ' '), AlgorithmId(algorithm).name) > 0;
}

Refusal refuse_in_file(const Catalogue& catalogue, const Series& series, const std::string& name,
                       bool commutative) {
  if (series.memory == Memory::device && AlgorithmId(name).family == "nccl")
    return refuse_in_nccl_files(name);
  const Catalogue::Entry* entry = catalogue.find(series.collective, name);
  if (entry == nullptr) return catalogue.library + " does not have it";
  switch (catalogue.family) {
    case LibraryFamily::openmpi:
      return refuse_in_open_mpi_file(*entry, name, commutative);
    case LibraryFamily::mpich:
      return refuse_in_mpich_file(catalogue, series, name);
    case LibraryFamily::intelmpi:
      return refuse_in_intel_variables(series.collective, name);
    case LibraryFamily::simgrid:
      return std::nullopt;
    default:
      return catalogue.library + " reads no rules";
  }
}

Refusal refuse_in_file(const Catalogue& catalogue, const Rule& rule, bool commutative) {
  Series series = rule.series;
  if (rule.most_ranks() > series.ranks && series.memory == Memory::host) {
    if (catalogue.family == LibraryFamily::mpich && series.collective == Collective::alltoall)
      return "MPICH selects an alltoall by one block, so its sizes hold for one rank count";
    // A restriction to powers of two shows at an odd count.
    series.ranks |= 1;
  }
  if (rule.prediction && series.memory == Memory::host &&
      catalogue.family == LibraryFamily::intelmpi) {
    return "Intel MPI's variables cannot name rank counts";
  }
  return refuse_in_file(catalogue, series, rule.algorithm, commutative);
}

bool forces_an_algorithm(const std::string& variable) {
  return std::ranges::any_of(
      std::array{"OMPI_MCA_coll_tuned_*_algorithm", "MPIR_CVAR_*_ALGORITHM", "I_MPI_ADJUST_*",
                 "NCCL_ALGO", "NCCL_PROTO"},
      [&](const char* pattern) { return support::glob_matches(pattern, variable); });
}

LibraryFiles write_library_files(const std::vector<Rule>& rules, const Catalogue& catalogue) {
  LibraryFiles files;
  write_nccl_files(rules, files);
  const RulesByCollective grouped = group_library_rules(rules);
  if (grouped.empty()) return files;
  if (catalogue.family == LibraryFamily::openmpi) write_open_mpi_file(grouped, catalogue, files);
  if (catalogue.family == LibraryFamily::mpich) write_mpich_file(grouped, catalogue, files);
  if (catalogue.family == LibraryFamily::intelmpi) write_intel_variables(grouped, files);
  return files;
}

}  // namespace collscope::rules
