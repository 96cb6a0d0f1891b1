#include "results/diagnosis.hpp"

#include "support.hpp"

namespace collscope::results {
namespace {

using Cause = SlowRank::Cause;

CallProfile four_even_ranks() {
  const RankProfile rank{.stages = {{"up", 1, 1, Activity::communication, 64, 80'000},
                                    {"up", 1, 1, Activity::reduction, 64, 20'000}}};
  CallProfile profile{.traced_ns = 100'000, .ranks = std::vector(4, rank)};
  for (int i = 0; i < 4; ++i) profile.ranks[i].rank = i;
  return profile;
}

auto only(int rank, Cause cause) {
  return ElementsAre(
      AllOf(testing::Field(&SlowRank::rank, rank), testing::Field(&SlowRank::cause, cause)));
}

TEST(SlowRanks, ALateRankIsNamedAndNotThoseThatWaitForIt) {
  CallProfile profile = four_even_ranks();
  EXPECT_THAT(find_slow_ranks(profile, false), ElementsAre());
  profile.ranks[2].arrival_ns = 70'000;
  profile.ranks[2].stages[0].time_ns = 10'000;
  EXPECT_THAT(find_slow_ranks(profile, false), only(2, Cause::arrives_late));
  profile.clock_error_ns = 40'000;
  EXPECT_THAT(find_slow_ranks(profile, false), ElementsAre());
}

TEST(SlowRanks, MoreWorkByDesignIsNotSlowWork) {
  CallProfile profile = four_even_ranks();
  profile.ranks[0].stages.push_back({"up", 2, 2, Activity::reduction, 64, 20'000});
  profile.ranks[3].stages[1].time_ns = 60'000;
  EXPECT_THAT(find_slow_ranks(profile, false), only(3, Cause::works_slowly));
}

TEST(SlowRanks, BeingOffTheProcessorCountsOnlyWhereEachRankHasOne) {
  CallProfile profile = four_even_ranks();
  profile.ranks[1].off_cpu_ns = 50'000;
  EXPECT_THAT(find_slow_ranks(profile, false), only(1, Cause::is_off_its_processor));
  EXPECT_THAT(find_slow_ranks(profile, true), ElementsAre());
}

TEST(Bound, IsTheLargerOfThoseAmongRanksAndAmongNodes) {
  Call call{.count = 1000};  // 4000 bytes
  call.ranks = 8;
  const LinkSpeed near{100, 10};
  EXPECT_EQ(lower_bound_ns(call, 1, {near}), 3 * 100 + 2 * 3500 / 10);
  EXPECT_EQ(lower_bound_ns(call, 2, {near, LinkSpeed{1000, 1}}), 1000 + 2 * 2000);
  call.memory = Memory::device;
  EXPECT_EQ(lower_bound_ns(call, 1, {near}), std::nullopt);
}

}  // namespace
}  // namespace collscope::results
