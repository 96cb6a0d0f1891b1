#include "model/hopeless.hpp"

#include "support.hpp"

namespace collscope {
namespace {

using Forecast = HopelessFilter::Forecast;

// Gives whether the first is skipped at each size, where `slow_ns` and `fast_ns` are both the
// forecasts and the times.
std::vector<bool> skips(const std::vector<double>& slow_ns, const std::vector<double>& fast_ns) {
  HopelessFilter filter({});
  std::vector<bool> skipped;
  for (std::size_t i = 0; i < slow_ns.size(); ++i) {
    const Call call{.count = Count{1} << i};
    const Forecast slow{"slow", {.forecast_ns = slow_ns[i], .may_skip = true}};
    const Forecast fast{"fast", {.forecast_ns = fast_ns[i], .may_skip = true}};
    const std::vector<Refusal> reasons = filter.judge(call, {slow, fast});
    EXPECT_FALSE(reasons[1]);
    skipped.push_back(reasons[0].has_value());
    if (!reasons[0]) filter.note(call, slow, slow_ns[i]);
    filter.note(call, fast, fast_ns[i]);
  }
  return skipped;
}

TEST(Hopeless, AnAlgorithmIsSkippedOnlyWhereItIsBothSlowAndFarBehind) {
  EXPECT_THAT(skips({1e7, 1e8, 1e9, 1e10}, {1e5, 1e6, 1e7, 1e8}),
              ElementsAre(false, false, true, true));
  EXPECT_THAT(skips({1e8, 1e9, 1e10}, {2e7, 2e8, 2e9}), ElementsAre(false, false, false));
}

TEST(Hopeless, ARingComesBackAtTheSizesThatSuitIt) {
  EXPECT_THAT(skips({2e8, 3e8, 3e8, 4e8}, {1e5, 1e6, 1e7, 1e8}),
              ElementsAre(false, true, true, false));
}

TEST(Hopeless, TheModelAloneMustBeSurer) {
  EXPECT_THAT(skips({1e9}, {5e7}), ElementsAre(false));
  EXPECT_THAT(skips({1e9}, {5e6}), ElementsAre(true));
}

TEST(Hopeless, AnAlgorithmAloneInItsLaunchIsHeldAgainstEarlierLaunches) {
  const Forecast alone{"alone", {.forecast_ns = 1e9, .best_ns = 1e6, .may_skip = true}};
  EXPECT_TRUE(HopelessFilter({}).judge({}, {alone})[0]);
}

}  // namespace
}  // namespace collscope
