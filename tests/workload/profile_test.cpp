#include "workload/profile.hpp"

#include "support.hpp"

namespace collscope::workload {
namespace {

Event timed(Collective collective, std::int64_t gap_ns, std::int64_t time_ns) {
  return {.collective = collective, .bytes = 8, .gap_ns = gap_ns, .time_ns = time_ns};
}

Workload recorded(const std::vector<Events>& ranks) {
  Workload workload{{"app", "record", "", 2}};
  for (const Events& events : ranks) {
    const int rank = static_cast<int>(workload.ranks.size());
    workload.ranks.push_back({{rank, 0, 0, {{{0, 1}, 1}}}, std::make_shared<Events>(events)});
  }
  return workload;
}

TEST(Profile, CountsTheTimeBeforeTheLastArrivalAsWaiting) {
  const Profile profile = profile_of(recorded(
      {{timed(Collective::allreduce, 100, 900)}, {timed(Collective::allreduce, 800, 200)}}));
  EXPECT_DOUBLE_EQ(profile.run_ns, 1000);
  EXPECT_DOUBLE_EQ(profile.waiting_ns, 350);
  EXPECT_DOUBLE_EQ(profile.transfer_ns, 200);
  EXPECT_DOUBLE_EQ(profile.best_speedup, 1.25);
}

TEST(Profile, PromisesNothingForImbalanceThatMovesBetweenRanks) {
  const Event early = timed(Collective::barrier, 10, 991);
  const Event late = timed(Collective::barrier, 1000, 1);
  const Profile profile = profile_of(recorded({{early, late}, {late, early}}));
  EXPECT_GT(profile.collective_ns(), 0.49 * profile.run_ns);
  EXPECT_FALSE(profile.is_worth_tuning());
}

TEST(Profile, LetsTheRootOfABcastGoOnAndThatOfAReduceWait) {
  const auto waiting_ns = [](Collective collective) {
    return profile_of(recorded({{timed(collective, 0, 600)}, {timed(collective, 500, 100)}}))
        .waiting_ns;
  };
  EXPECT_DOUBLE_EQ(waiting_ns(Collective::bcast), 0);
  EXPECT_DOUBLE_EQ(waiting_ns(Collective::reduce), 250);
}

TEST(Profile, FindsNothingToGainInACallThatComputationHides) {
  Event start = timed(Collective::allreduce, 0, 1);
  start.is_blocking = false;
  const Events events{start, {.awaited = 0, .gap_ns = 998, .time_ns = 1}};
  EXPECT_NEAR(profile_of(recorded({events, events})).best_speedup, 1.002, 1e-4);
}

TEST(Profile, ReachesTheEndThoughOneRankWasCutOff) {
  const Event call = timed(Collective::allreduce, 10, 10);
  EXPECT_DOUBLE_EQ(profile_of(recorded({{call, call, call}, {call}})).calls.at(0).calls, 2);
}

}  // namespace
}  // namespace collscope::workload
