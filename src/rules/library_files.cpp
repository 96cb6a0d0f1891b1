#include "rules/library_files.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/nccl_names.hpp"
#include "core/text.hpp"
#include "rules/writers.hpp"

namespace collscope {
namespace {

// `ALGORITHM:FROM-TO@RANKS-RANKS;...`. Intel's size is one block, where a collective has blocks.
void write_intel_variables(const RuleBook& book, const Catalogue& catalogue, LibraryFiles& files) {
  for (const auto& [collective, by_ranks] : book) {
    std::vector<std::string> terms;
    std::string variable;
    for (const auto& [ranks, rules] : by_ranks) {
      const Count blocks = has_blocks(collective) && !reduces(collective) ? ranks : 1;
      for (const Rule& rule : rules) {
        const std::vector<std::string> forcing =
            split(catalogue.find(collective, rule.algorithm)->environment.at(0), '=');
        variable = forcing[0];
        terms.push_back(fmt::format(
            "{0}:{1}-{2}@{3}-{3}", forcing[1], (rule.from_bytes + blocks - 1) / blocks,
            std::min<Count>(rule.to_bytes / blocks, std::numeric_limits<int>::max()), ranks));
      }
    }
    files.variables[variable] = fmt::format("{}", fmt::join(terms, ";"));
  }
}

// For src/nccl_tuner. The closing line shows that the file is whole.
void write_nccl_file(const std::vector<Rule>& rules, LibraryFiles& files) {
  std::string text =
      "collscope-nccl 1\n# collective ranks nodes from-bytes to-bytes algorithm protocol\n";
  for (const Rule& rule : rules) {
    const auto [algorithm, protocol] = nccl_choice_of(rule.algorithm);
    text += fmt::format("{} {} {} {} {} {} {}\n", name_of(rule.series.collective),
                        rule.series.ranks, rule.series.nodes, rule.from_bytes, rule.to_bytes,
                        algorithm, protocol.empty() ? "any" : protocol);
  }
  files.contents["nccl.conf"] = text + "end\n";
  files.file_variables["COLLSCOPE_NCCL_RULES"] = "nccl.conf";
}

}  // namespace

Refusal refuse_in_file(const Catalogue& catalogue, Collective collective, const std::string& name,
                       bool commutative) {
  if (name.starts_with(nccl_prefix)) {
    if (name.find(':') != std::string::npos) return "NCCL's tuner sets no parameters";
    return std::nullopt;
  }
  if (catalogue.find(collective, name) == nullptr) return catalogue.library + " does not have it";
  switch (catalogue.family) {
    case Family::openmpi:
      return refuse_in_open_mpi_file(collective, name, commutative);
    case Family::mpich:
      return refuse_in_mpich_file(catalogue, collective, name);
    case Family::intelmpi:
    case Family::simgrid:
      return std::nullopt;
    default:
      return catalogue.library + " reads no rules";
  }
}

bool file_tells_sizes_apart(Family family, Collective collective) {
  using enum Collective;
  if (collective == barrier || (has_block_counts(collective) && collective != reduce_scatter)) {
    return family == Family::simgrid;
  }
  // Open MPI computes its key from the send count even where MPI says that is ignored.
  return family != Family::openmpi ||
         (collective != gather && collective != scatter && collective != allgather &&
          collective != scan && collective != exscan);
}

LibraryFiles write_library_files(const std::vector<Rule>& rules, const Catalogue& catalogue) {
  RuleBook book;
  std::vector<Rule> for_nccl;
  for (const Rule& rule : rules) {
    if (rule.layer != Layer::library) continue;
    (rule.series.memory == Memory::device ? for_nccl
                                          : book[rule.series.collective][rule.series.ranks])
        .push_back(rule);
  }
  LibraryFiles files;
  if (!for_nccl.empty()) write_nccl_file(for_nccl, files);
  if (book.empty()) return files;
  if (catalogue.family == Family::openmpi) write_open_mpi_file(book, catalogue, files);
  if (catalogue.family == Family::mpich) write_mpich_file(book, catalogue, files);
  if (catalogue.family == Family::intelmpi) write_intel_variables(book, catalogue, files);
  return files;
}

std::string write_env_script(const DecisionTable& table, const fs::path& directory) {
  std::string library = table.library;
  std::ranges::replace_if(
      library, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  std::string text = fmt::format(
      "# Source this before launching, and only with {}: nothing here checks the library.\n"
      "# It holds what the library does by itself; `collscope exec` adds the preload library.\n",
      library);
  for (const auto& [name, value] : environment_of(table, directory)) {
    text += fmt::format("export {}={}\n", shell_quote(name), shell_quote(value));
  }
  return text;
}

}  // namespace collscope
