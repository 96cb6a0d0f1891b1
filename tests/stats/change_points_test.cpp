#include "stats/trend_trials.hpp"
#include "support.hpp"

namespace collscope::stats {
namespace {

std::vector<int> begins_in(const std::vector<double>& times) {
  std::vector<int> begins;
  for (const ChangePoint& change : find_trend(times, {}).changes) begins.push_back(change.begin);
  return begins;
}

TEST(Trend, DatesAStepOfAFifthAmongNoisyRunsAndRarelyFindsOneThatIsNotThere) {
  EXPECT_GE(share_of_right_trends(1.2, 0.05, 300), 0.9);
  EXPECT_GE(share_of_right_trends(1, 0.05, 300), 0.95);
}

TEST(Trend, TellsStepsFromAStrayRunAndJudgesTheLatestAlone) {
  using ::testing::ElementsAre;
  EXPECT_THAT(begins_in({10, 10.1, 9.9, 20, 10, 10.1, 9.9, 10}), ElementsAre());
  EXPECT_THAT(begins_in({10, 10.1, 9.9, 20, 20.1, 19.9, 10.1, 10, 9.9}), ElementsAre(3, 6));
  EXPECT_THAT(begins_in({10, 10.1, 9.9, 10, 10.1, 15}), ElementsAre(5));
  EXPECT_THAT(begins_in({10, 10, 10, 10, 15, 15, 10, 10, 10, 10, 10, 10, 15, 15}), ElementsAre(12));
  EXPECT_THAT(begins_in({10, 10, 10, 10.3, 10.3, 10.3}), ElementsAre());
}

TEST(Trend, FindsADriftThatARollingBaselineFollows) {
  std::vector<double> times{10};
  while (times.size() < 60) times.push_back(times.back() * 1.004);
  const Trend trend = find_trend(times, {});
  EXPECT_LT(times.back() / trend.baselines.back(), 1.05);
  EXPECT_GT(trend.changes.at(trend.changes.size() - 1).after / trend.changes.front().before, 1.15);
}

}  // namespace
}  // namespace collscope::stats
