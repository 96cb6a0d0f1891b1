#include "stats/shift.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <gmock/gmock.h>

namespace collscope {
namespace {

TEST(Shift, StudentsTailMatchesItsClosedFormsAndTables) {
  for (const double t : {-3.0, 0.0, 0.5, 2.0, 40.0}) {
    EXPECT_NEAR(student_tail(t, 1), 0.5 - std::atan(t) / M_PI, 1e-12);
    EXPECT_NEAR(student_tail(t, 2), 0.5 - t / (2 * std::sqrt(2 + t * t)), 1e-12);
  }
  EXPECT_NEAR(student_tail(2.228139, 10), 0.025, 1e-7);
  EXPECT_NEAR(student_tail(3.090232, 1e6), 0.001, 1e-6);
}

TEST(Shift, HolmScalesByWhatIsLeftAndKeepsTheOrder) {
  EXPECT_THAT(holm_adjusted({0.04, 0.01, 0.03, 0.9}),
              testing::Pointwise(testing::DoubleNear(1e-12), {0.09, 0.04, 0.09, 0.9}));
}

// Among 50 cases of six launches with 5% noise, whether any is called slower.
bool finds_regression(std::mt19937& random, double true_ratio, int changed_cases) {
  std::normal_distribution<double> noise(0, 0.05);
  const auto launches = [&](double centre) {
    std::vector<double> times(6);
    for (double& time : times) time = centre * std::exp(noise(random));
    std::ranges::sort(times);
    return times;
  };
  std::vector<double> p_values(50);
  for (int i = 0; i < 50; ++i) {
    const std::vector<double> before = launches(1000);
    p_values[i] =
        test_shift(before, launches(i < changed_cases ? 1000 * true_ratio : 1000), 1.05).slower;
  }
  return std::ranges::min(holm_adjusted(p_values)) < 0.05;
}

TEST(Shift, FalseAlarmsStayBelowFivePercentAndARealRegressionIsFound) {
  std::mt19937 random(1);  // NOLINT(cert-msc*): tests are seeded
  int false_alarms = 0;
  int found = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    false_alarms += finds_regression(random, 1.05, 50) ? 1 : 0;
    found += finds_regression(random, 1.35, 1) ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 100);
  EXPECT_GE(found, 1900);
}

TEST(Shift, OneStrayLaunchHidesNothingAndEqualMediansProveNothing) {
  const std::vector<double> stray{990, 995, 1000, 1005, 1010, 9000};
  const std::vector<double> doubled{1980, 1990, 2000, 2010, 2020, 2030};
  EXPECT_LT(test_shift(stray, doubled, 1.05).slower, 1e-5);
  EXPECT_LT(test_shift(doubled, stray, 1.05).faster, 1e-5);
  EXPECT_LT(test_shift(doubled, doubled, 1.05).within, 0.01);
  EXPECT_GT(test_shift(std::vector(3, 1000.0), std::vector(3, 1051.0), 1.05).slower, 0.1);
}

}  // namespace
}  // namespace collscope
