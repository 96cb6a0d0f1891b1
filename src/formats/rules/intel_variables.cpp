// Intel MPI's rules, which are the variables I_MPI_ADJUST_*.
#include <algorithm>

#include <fmt/format.h>

#include "formats/rules/writers.hpp"
#include "support/text.hpp"

namespace collscope::rules {
namespace {

struct IntelAlgorithm {
  Collective collective;
  const char* name;
  int number;
};

// The source is closed, so these are the ones that it shares with MPICH and that pass the
// conformance program on 2021.19. Collectives with blocks are missing, since nothing says from
// which arguments the library takes their size.
constexpr std::array<IntelAlgorithm, 9> intel_allow_list{{
    {Collective::allreduce, "recursive_doubling", 1},
    {Collective::allreduce, "rabenseifner", 2},
    {Collective::bcast, "binomial", 1},
    {Collective::bcast, "recursive_doubling", 2},
    {Collective::bcast, "ring", 3},
    {Collective::reduce, "binomial", 2},
    {Collective::reduce, "rabenseifner", 5},
    {Collective::barrier, "dissemination", 1},
    {Collective::barrier, "recursive_doubling", 2},
}};

std::optional<int> intel_number_of(Collective collective, const std::string& name) {
  for (const IntelAlgorithm& it : intel_allow_list) {
    if (it.collective == collective && is_among(name, it.name)) return it.number;
  }
  return std::nullopt;
}

}  // namespace

Refusal refuse_in_intel_variables(Collective collective, const std::string& name) {
  if (intel_number_of(collective, name)) return std::nullopt;
  return not_on_the_list;
}

// A variable is a list of terms, of which the first that fits counts. The manual lets a term give
// both sizes and ranks, but the order of sums shows what 2021.18 does with them:
// - Only the upper end of a range counts, and the last term also takes every call that none fits.
// - Once any term names ranks, the sizes of all terms are ignored.
// So the terms name only sizes, and hold for every communicator. Preset 0 fills the gaps. It is a
// general choice, and not the tuned one that the library makes when the variable is not set.
void write_intel_variables(const RulesByCollective& grouped, LibraryFiles& files) {
  constexpr Count most_bytes = std::numeric_limits<int>::max();
  for (const auto& [collective, by_ranks] : grouped) {
    const std::vector<Rule>& rules = by_ranks.rbegin()->second;
    std::string terms;
    Count next = 0;
    for (const Rule& rule : rules) {
      if (rule.from_bytes > most_bytes) break;
      if (rule.from_bytes > next) terms += fmt::format("0:{}-{};", next, rule.from_bytes - 1);
      next = std::min(rule.to_bytes, most_bytes) + 1;
      terms += fmt::format("{}:{}-{};", intel_number_of(collective, rule.algorithm).value(),
                           rule.from_bytes, next - 1);
    }
    files.variables["I_MPI_ADJUST_" + support::to_upper(name_of(collective))] = terms + "0";
  }
}

void object_to_further_rank_counts(DecisionTable& table) {
  if (table.family != LibraryFamily::intelmpi) return;
  const auto is_for_intel = [](const Rule& it) {
    return it.layer == Layer::library && it.series.memory == Memory::host && it.objection.empty();
  };
  std::map<Collective, int> most_ranks;
  for (const Rule& rule : table.rules) {
    int& most = most_ranks[rule.series.collective];
    if (is_for_intel(rule)) most = std::max(most, rule.series.ranks);
  }
  for (Rule& rule : table.rules) {
    if (!is_for_intel(rule) || rule.series.ranks == most_ranks.at(rule.series.collective)) continue;
    rule.objection =
        "Intel MPI's variables hold the sizes of one rank count; tune this one by itself";
  }
}

}  // namespace collscope::rules
