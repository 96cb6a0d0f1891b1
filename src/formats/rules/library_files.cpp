#include "formats/rules/library_files.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "formats/rules/writers.hpp"
#include "model/algorithm_id.hpp"
#include "model/nccl_names.hpp"
#include "support/text.hpp"

namespace collscope::rules {
namespace {

// Writes the file that our NCCL tuner plug-in reads. The closing line shows that it is complete.
void write_nccl_file(const std::vector<Rule>& rules, LibraryFiles& files) {
  std::string lines;
  for (const Rule& rule : rules) {
    if (rule.layer != Layer::library || rule.series.memory != Memory::device) continue;
    const auto [algorithm, protocol] = nccl_choice_of(rule.algorithm);
    lines += fmt::format("{} {} {} {} {} {} {}\n", name_of(rule.series.collective),
                         rule.series.ranks, rule.series.nodes, rule.from_bytes, rule.to_bytes,
                         algorithm, protocol.empty() ? "any" : protocol);
  }
  if (lines.empty()) return;
  files.contents["nccl.conf"] =
      "collscope-nccl 1\n# collective ranks nodes from-bytes to-bytes algorithm protocol\n" +
      lines + "end\n";
  files.file_variables["COLLSCOPE_NCCL_RULES"] = "nccl.conf";
}

}  // namespace

RulesByCollective group_library_rules(const std::vector<Rule>& rules) {
  RulesByCollective grouped;
  for (const Rule& rule : rules) {
    if (rule.layer != Layer::library || rule.series.memory == Memory::device) continue;
    grouped[rule.series.collective][rule.series.ranks].push_back(rule);
  }
  return grouped;
}

bool is_among(const std::string& algorithm, const char* names) {
  return AlgorithmId(algorithm).family == "mpi" &&
         std::ranges::count(support::split(names, ' '), AlgorithmId(algorithm).name) > 0;
}

Refusal refuse_in_file(const Catalogue& catalogue, const Series& series, const std::string& name,
                       bool commutative) {
  if (series.memory == Memory::device && AlgorithmId(name).family == "nccl") {
    if (name.find(':') != std::string::npos) return "NCCL's tuner sets no parameters";
    return std::nullopt;
  }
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

bool forces_an_algorithm(const std::string& variable) {
  return std::ranges::any_of(
      std::array{"OMPI_MCA_coll_tuned_*_algorithm", "MPIR_CVAR_*_ALGORITHM", "I_MPI_ADJUST_*"},
      [&](const char* pattern) { return support::glob_matches(pattern, variable); });
}

LibraryFiles write_library_files(const std::vector<Rule>& rules, const Catalogue& catalogue) {
  LibraryFiles files;
  write_nccl_file(rules, files);
  const RulesByCollective grouped = group_library_rules(rules);
  if (grouped.empty()) return files;
  if (catalogue.family == LibraryFamily::openmpi) write_open_mpi_file(grouped, catalogue, files);
  if (catalogue.family == LibraryFamily::mpich) write_mpich_file(grouped, catalogue, files);
  if (catalogue.family == LibraryFamily::intelmpi) write_intel_variables(grouped, files);
  return files;
}

}  // namespace collscope::rules
