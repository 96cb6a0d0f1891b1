// Breaks every registered algorithm in seeded ways, and expects the verifier to notice each time.
#include <gtest/gtest.h>

#include "schedule/verify/verify_algorithm.hpp"
#include "support/random.hpp"

namespace collscope {
namespace {

using Kind = Operation::Kind;
// Returns whether it could change this operation of this step.
using Mutation = std::function<bool(Step&, Operation&, const Algorithm&, int ranks)>;

// Returns how many mutants were tried.
int expect_rejected_in(const ChosenAlgorithm& chosen, const Trial& trial, const Mutation& mutate) {
  const std::vector<Schedule> right = build_all_ranks(chosen, trial);
  int tried = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    std::vector<Schedule> mutant = right;
    std::vector<Step>& steps = mutant[support::below(support::mix(seed, 0), mutant.size())].steps;
    Step& step = steps[support::below(support::mix(seed, 1), steps.size())];
    Operation& op = step.operations[support::below(support::mix(seed, 2), step.operations.size())];
    const std::string before = describe(op);
    if (!mutate(step, op, chosen.algorithm, trial.problem.ranks)) continue;
    ++tried;
    const Proof proof = prove(trial.problem, mutant, claims_of(chosen.algorithm));
    EXPECT_NE(proof.flaw.value_or("").find("rank"), std::string::npos)
        << name_of(trial.problem.collective) << " " << chosen.algorithm.name << ", "
        << describe(trial) << ": " << before;
  }
  return tried;
}

int expect_rejected(const Mutation& mutate) {
  int tried = 0;
  for (const RegisteredAlgorithm* entry : registered_algorithms()) {
    const ChosenAlgorithm chosen =
        choose_algorithm(entry->algorithm.collective, entry->full_name());
    for (const int ranks : {6, 8}) {
      tried += expect_rejected_in(chosen, long_trial(chosen, ranks), mutate);
    }
  }
  return tried;
}

TEST(Mutation, ADroppedStepIsRejected) {
  EXPECT_GT(expect_rejected([](Step& step, Operation&, const Algorithm&, int) {
              step.operations.clear();
              return true;
            }),
            1000);
}

TEST(Mutation, AWrongPeerIsRejected) {
  EXPECT_GT(expect_rejected([](Step&, Operation& op, const Algorithm&, int ranks) {
              op.peer = (op.peer + 1) % ranks;
              return op.is_transfer();
            }),
            1000);
}

TEST(Mutation, AShiftedOffsetIsRejected) {
  EXPECT_GT(expect_rejected([](Step&, Operation& op, const Algorithm&, int) {
              ++(op.reads() ? op.from : op.to).offset;
              return op.count > 0;
            }),
            1000);
}

// Only where rank order is claimed: with a commutative op, the swap changes nothing.
TEST(Mutation, SwappedOperandsAreRejected) {
  EXPECT_GT(expect_rejected([](Step&, Operation& op, const Algorithm& algorithm, int) {
              op.order = op.order == Order::own_first ? Order::received_first : Order::own_first;
              return op.kind == Kind::recv_reduce && algorithm.keeps_rank_order;
            }),
            20);
}

}  // namespace
}  // namespace collscope
