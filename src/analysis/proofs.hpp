// Proves a selection of schedules and MSCCL programs at many rank counts, on all cores.
#pragma once

#include "plan/selection.hpp"

namespace collscope::analysis {

struct ProofResult {
  plan::Selected algorithm;
  /// An MSCCL program has a rank count of its own.
  bool is_program = false;
  /// It is `proved`, `failed` or `skipped`.
  std::string status{};
  Count proofs = 0;
  std::string reason{};
};

inline constexpr const char* usual_proof_ranks = "1:16";

/// With no `asked_ranks` it takes the usual ones, and with no `roots` the verifier chooses. Throws
/// InputError for an algorithm without a schedule, and for a proof beyond the verifier's budget.
std::vector<ProofResult> prove_algorithms(const std::vector<std::string>& patterns,
                                          const std::vector<Collective>& collectives,
                                          const std::vector<int>& asked_ranks,
                                          const std::vector<int>& roots);

}  // namespace collscope::analysis
