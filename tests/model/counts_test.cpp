#include <numeric>

#include <collscope/case.hpp>

#include "support.hpp"
#include "support/host_list.hpp"

namespace collscope {
namespace {

TEST(CountPattern, CountsAddUpAndFollowTheirPattern) {
  for (const char* name : {"uniform", "random", "random:seed=9", "skewed", "sparse"}) {
    for (const int ranks : {1, 2, 7, 64}) {
      for (const Count count : {Count{0}, Count{5}, Count{1} << 45U}) {
        const std::vector<Count> counts = parse_count_pattern(name).cut(count, ranks);
        EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), Count{0}), count) << name;
        EXPECT_GE(std::ranges::min(counts), 0);
      }
    }
  }
  EXPECT_THAT(parse_count_pattern("skewed").cut(1100, 3),
              testing::UnorderedElementsAre(600, testing::Le(301), testing::Le(201)));
  EXPECT_EQ(std::ranges::count(parse_count_pattern("sparse").cut(1000, 8), 0), 6);
  EXPECT_THAT(rejection([] { parse_count_pattern("skwed"); }), HasSubstr("\"skewed\"?"));
}

TEST(CountPattern, AnAlltoallvSendsItsWholeInputAndFillsEachOutput) {
  for (const char* name : {"uniform", "random", "skewed", "sparse"}) {
    const Problem problem = Call{.collective = Collective::alltoallv,
                                 .ranks = 6,
                                 .count = 101,
                                 .pattern = parse_count_pattern(name)}
                                .problem();
    const Blocks blocks = problem.blocks({Buffer::input, 0, problem.count});
    for (int rank = 0; rank < problem.ranks; ++rank) {
      Count sent = 0;
      Count received = 0;
      for (int peer = 0; peer < problem.ranks; ++peer) {
        EXPECT_EQ(block_sent(problem, blocks, rank, peer).offset, sent);
        sent += block_sent(problem, blocks, rank, peer).count;
        received += block_sent(problem, blocks, peer, rank).count;
      }
      EXPECT_EQ(sent, problem.count);
      EXPECT_EQ(received, layout_of(problem, rank).output.count);
    }
  }
}

TEST(HostList, BracketsExpandWithTheirPadding) {
  EXPECT_THAT(support::expand_host_list("n[09-10,3],login r[1-2]c[0,5]"),
              ElementsAre("n09", "n10", "n3", "login", "r1c0", "r1c5", "r2c0", "r2c5"));
  for (const char* wrong : {"n[1-", "n]", "n[]", "n[3-1]", "n[a]", "n[0-99999999]"}) {
    EXPECT_NE(rejection([=] { support::expand_host_list(wrong); }), "accepted") << wrong;
  }
}

}  // namespace
}  // namespace collscope
