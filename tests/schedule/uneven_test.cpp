// The verifier rejects scans and uneven collectives that are subtly wrong.
#include <collscope/patterns/alltoall.hpp>

#include "schedule/verify/verify_algorithm.hpp"
#include "support.hpp"

namespace collscope {
namespace {

std::string flaw_of(const Algorithm& algorithm, int ranks) {
  return verify_algorithm({algorithm, Arguments(algorithm.parameters, {})}, ranks)
      .flaw.value_or("");
}

Algorithm copy_of(Collective collective, const char* name) {
  return choose_algorithm(collective, name).algorithm;
}

TEST(VerifyScans, AnExscanThatIncludesItsOwnOperandIsWrong) {
  Algorithm algorithm = copy_of(Collective::exscan, "ref/recursive_doubling");
  algorithm.build = [whole = algorithm.build](const Builder& b, const Arguments& arguments) {
    whole(b, arguments);
    if (b.rank() == 2) b.step().reduce(b.output(), b.output(), b.input());
  };
  EXPECT_THAT(flaw_of(algorithm, 3), testing::HasSubstr("instead of element 0 of ranks 0-1"));
}

TEST(VerifyScans, TheFirstRanksOutputOfAnExscanMustStayUntouched) {
  Algorithm algorithm = copy_of(Collective::exscan, "ref/recursive_doubling");
  algorithm.build = [whole = algorithm.build](const Builder& b, const Arguments& arguments) {
    whole(b, arguments);
    if (b.rank() == 0) b.copy(b.output(), b.input());
  };
  EXPECT_THAT(flaw_of(algorithm, 3), testing::HasSubstr("instead of what it held before"));
}

TEST(VerifyUneven, AnAlltoallvThatAssumesSymmetricCountsIsWrong) {
  Algorithm algorithm = copy_of(Collective::alltoallv, "ref/pairwise");
  algorithm.build = [](const Builder& b, const Arguments& /*arguments*/) {
    const Blocks in = b.sent_blocks(apart_from_output(b, b.input()));
    b.copy(b.received_blocks(b.output())[b.rank()], in[b.rank()]);
    for (const auto [to, from] : shifted_turns(b))
      b.step()
          .send(to, in[to])
          .recv(from, b.output().slice(in[from].offset - in[0].offset, in[from].count));
  };
  algorithm.uses_own_counts = false;
  EXPECT_THAT(flaw_of(algorithm, 5), testing::HasSubstr("irregular blocks"));
}

TEST(VerifyUneven, AnAlgorithmThatRelaysCannotClaimToUseOnlyItsOwnCounts) {
  for (const Collective it : {Collective::alltoallv, Collective::gatherv, Collective::scatterv}) {
    Algorithm algorithm = copy_of(it, "ref/bine");
    EXPECT_EQ(flaw_of(algorithm, 8), "");
    algorithm.uses_own_counts = true;
    EXPECT_NE(flaw_of(algorithm, 8), "");
  }
}

}  // namespace
}  // namespace collscope
