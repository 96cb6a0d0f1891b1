// The dynamic rules of Open MPI's `tuned`, in the plain form, which every version reads.
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/algorithm_name.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "rules/writers.hpp"

namespace collscope {
namespace {

// COLLTYPE_T of coll_base_functions.h.
int rule_id_of(Collective collective) {
  constexpr std::array ids{2, 0, 3, 7, 9, 11, 12, 15, 6, 14, 8, 13, 1, 4, 10, 16};
  return ids.at(static_cast<std::size_t>(collective));
}

// These reorder operands without asking the operator, and return wrong data as a success.
bool assumes_commutativity(Collective collective, std::string_view name) {
  const auto is_among = [&](const char* names) {
    return std::ranges::count(split(names, ' '), name) > 0;
  };
  return (collective == Collective::allreduce && is_among("ring segmented_ring")) ||
         (collective == Collective::reduce && is_among("chain pipeline binary binomial knomial")) ||
         (collective == Collective::reduce_scatter && is_among("recursive_halving ring"));
}

std::string line_for(const Rule& rule, const Catalogue& catalogue) {
  if (rule.algorithm == poisoned_algorithm) return fmt::format("{} 99 0 0\n", rule.from_bytes);
  const Catalogue::Entry& entry = *catalogue.find(rule.series.collective, rule.algorithm);
  // The file's 0 is not the variable's default, so what was measured is spelt out.
  const Arguments arguments(entry.parameters, parse_algorithm_name(rule.algorithm).parameters);
  const auto value_of = [&](const char* name) { return arguments.has(name) ? arguments[name] : 0; };
  return fmt::format("{} {} {} {}  # {}\n", rule.from_bytes,
                     entry.summary.substr(entry.summary.rfind(' ') + 1), value_of("fanout"),
                     value_of("segment"), entry.name.substr(forced_prefix.size()));
}

// A rule holds until the next, so algorithm 0, the library's own choice, fills the gaps.
std::string block_for(int ranks, const std::vector<Rule>& rules, const Catalogue& catalogue) {
  std::vector<std::string> lines;
  Count next = 0;
  for (const Rule& rule : rules) {
    if (rule.from_bytes > next) lines.push_back(fmt::format("{} 0 0 0\n", next));
    lines.push_back(line_for(rule, catalogue));
    next = rule.to_bytes == any_size ? any_size : rule.to_bytes + 1;
  }
  if (next != any_size) lines.push_back(fmt::format("{} 0 0 0\n", next));
  return fmt::format("{} {}  # from {}\n{}", ranks, lines.size(), plural(ranks, "rank"),
                     fmt::join(lines, ""));
}

}  // namespace

Refusal refuse_in_open_mpi_file(Collective collective, const std::string& name, bool commutative) {
  const AlgorithmName parsed = parse_algorithm_name(name);
  for (const auto& [parameter, value] : parsed.parameters) {
    if (parameter != "segment" && parameter != "fanout") {
      return fmt::format("Open MPI's rules cannot set a {}", parameter);
    }
  }
  if (!commutative && assumes_commutativity(collective, parsed.base.substr(forced_prefix.size()))) {
    return "in a rules file it gives wrong results for operators that do not commute; see "
           "--commutative";
  }
  return std::nullopt;
}

void write_open_mpi_file(const RuleBook& book, const Catalogue& catalogue, LibraryFiles& files) {
  std::string text = fmt::format(
      "# Rules are: from bytes, algorithm, fanout, segment bytes. Algorithm 0 is the default.\n"
      "{}  # collectives\n",
      book.size());
  for (const auto& [collective, by_ranks] : book) {
    // A block holds for all larger communicators, and the first for all smaller ones too.
    std::map<int, std::vector<Rule>> blocks = by_ranks;
    blocks.try_emplace(1);
    for (const auto& [ranks, rules] : by_ranks) blocks.try_emplace(ranks + 1);
    text += fmt::format("\n{}  # {}\n{}  # communicator sizes\n", rule_id_of(collective),
                        name_of(collective), blocks.size());
    for (const auto& [ranks, rules] : blocks) text += block_for(ranks, rules, catalogue);
  }
  files.contents["openmpi.rules"] = text;
  files.variables["OMPI_MCA_coll_tuned_use_dynamic_rules"] = "1";
  files.file_variables["OMPI_MCA_coll_tuned_dynamic_rules_filename"] = "openmpi.rules";
}

}  // namespace collscope
