// A reference algorithm: a function that writes one rank's Schedule, and the facts about it.
// Defining a `Registration` at namespace scope is all it takes to add one.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <collscope/builder.hpp>
#include <collscope/cost.hpp>
#include <collscope/parameters.hpp>

namespace collscope {

struct Algorithm {
  Collective collective;
  /// Users see it as `ref/NAME`.
  std::string name;
  /// One line, for listings.
  std::string summary;
  /// Upper bounds for any rank count on equal nodes: the longest chain of dependent message steps,
  /// and the most bytes that one rank sends or receives.
  cost::Formula rounds;
  cost::Formula bytes;
  std::vector<Parameter> parameters{};
  /// Operands are combined in rank order, so the operator need not commute.
  bool keeps_rank_order = false;
  /// Every rank of an allreduce gets the same floating-point result.
  bool same_bits = false;
  /// The schedule depends on which ranks share a node, and is proved for several placements.
  bool uses_placement = false;
  /// A second collective that `build` serves under the same name, such as alltoallv beside
  /// alltoall. Its cost is declared for equal blocks.
  std::optional<Collective> variant{};
  /// Of private counts, a rank's schedule depends only on those that MPI gives that rank. It is
  /// proved with the others hidden, and only such an algorithm can serve an application's calls.
  bool uses_own_counts = false;
  /// Says why a problem cannot be served; may be left out.
  std::function<std::optional<std::string>(const Problem&, const Arguments&)> restriction{};
  /// Must be a pure function, since every rank calls it on its own.
  std::function<void(const Builder&, const Arguments&)> build;
};

struct Registration {
  explicit Registration(Algorithm algorithm);
};

/// Why the algorithm cannot serve the problem, or nothing if it can.
std::optional<std::string> refusal(const Algorithm& algorithm, const Problem& problem,
                                   const Arguments& arguments);

Schedule build_schedule(const Algorithm& algorithm, const Arguments& arguments,
                        const Problem& problem, const Placement& placement, int rank);

}  // namespace collscope
