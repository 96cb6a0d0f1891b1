#include "stats/regression.hpp"

#include <gmock/gmock.h>

#include "stats/regression_trials.hpp"

namespace collscope::stats {
namespace {

using trials::rates_of;
using trials::Scenario;

TEST(Regression, OneTwofoldSlowdownAmongFiveHundredNoisyCasesIsFound) {
  EXPECT_GE(rates_of({.slowdown = 2}, 150).first.first_slower, 0.9);
}

// A threshold of 0 is the worst case, since any other is a margin against false alarms.
TEST(Regression, IdenticalRunsAreSeldomSlowerHoweverUnequalTheirNoise) {
  for (const int launches : {3, 6}) {
    for (Scenario scenario :
         {Scenario{.deviations = trials::noisy_share(0.02)},
          Scenario{.deviations = trials::noisy_share(0.5)},
          Scenario{.deviations = trials::log_uniform(), .has_heavy_tails = true},
          Scenario{.common = 0.5}}) {
      scenario.cases = 30;
      scenario.launches = launches;
      scenario.threshold = 0;
      EXPECT_LE(rates_of(scenario, 200).first.any_slower, 0.05) << launches;
    }
  }
  const Scenario few_noisy{.deviations = trials::noisy_share(0.01)};
  EXPECT_LE(rates_of(few_noisy, 40).first.any_slower, 0.05);
}

TEST(Regression, TheOfferedLaunchesDecideAndKeepFalseAlarmsRare) {
  const auto [first, last] = rates_of({.cases = 5, .threshold = 0, .further_looks = 3}, 2000);
  EXPECT_LT(first.cannot_judge, 0.2);
  EXPECT_LT(last.cannot_judge, 0.005);
  EXPECT_LE(last.any_slower, 0.05);
  const auto slow = rates_of({.cases = 5, .launches = 3, .slowdown = 2, .further_looks = 1}, 200);
  EXPECT_GT(slow.first.cannot_judge, 0.1);
  EXPECT_GT(slow.last.first_slower, 0.95);
}

}  // namespace
}  // namespace collscope::stats
