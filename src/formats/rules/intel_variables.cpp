// Intel MPI's rules, which are the variables I_MPI_ADJUST_*.
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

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

// A variable is `ALGORITHM:FROM-TO@RANKS-RANKS;...`.
void write_intel_variables(const RulesByCollective& grouped, LibraryFiles& files) {
  for (const auto& [collective, by_ranks] : grouped) {
    std::vector<std::string> terms;
    for (const auto& [ranks, rules] : by_ranks) {
      for (const Rule& rule : rules) {
        terms.push_back(
            fmt::format("{0}:{1}-{2}@{3}-{3}", intel_number_of(collective, rule.algorithm).value(),
                        rule.from_bytes,
                        std::min<Count>(rule.to_bytes, std::numeric_limits<int>::max()), ranks));
      }
    }
    files.variables["I_MPI_ADJUST_" + support::to_upper(name_of(collective))] =
        fmt::format("{}", fmt::join(terms, ";"));
  }
}

}  // namespace collscope::rules
