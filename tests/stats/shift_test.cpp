#include "stats/shift.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "stats/student.hpp"

namespace collscope::stats {
namespace {

TEST(Shift, StudentsTailMatchesItsClosedFormsAndTables) {
  for (const double t : {-3.0, 0.0, 0.5, 2.0, 40.0}) {
    EXPECT_NEAR(student_tail(t, 1), 0.5 - std::atan(t) / M_PI, 1e-12);
    EXPECT_NEAR(student_tail(t, 2), 0.5 - t / (2 * std::sqrt(2 + t * t)), 1e-12);
  }
  EXPECT_NEAR(student_tail(2.228139, 10), 0.025, 1e-7);
  EXPECT_NEAR(student_quantile(0.025, 10), 2.228139, 1e-6);
  EXPECT_NEAR(student_tail(3.090232, 1e6), 0.001, 1e-6);
}

TEST(Shift, HolmScalesByWhatIsLeftAndKeepsTheOrder) {
  EXPECT_THAT(holm_adjusted({0.04, 0.01, 0.03, 0.9}),
              testing::Pointwise(testing::DoubleNear(1e-12), {0.09, 0.04, 0.09, 0.9}));
}

TEST(Shift, ACaseByItselfHasStudentsTail) {
  for (const double degrees : {2.0, 4.0, 10.0}) {
    const Noise noise = share_noise({{0.1, degrees}}).front();
    for (const double t : {1.0, 3.0, 6.0}) {
      EXPECT_NEAR(noise.tail(0.1 * t) / student_tail(t, degrees), 1, 0.02) << degrees << " " << t;
    }
  }
}

TEST(Shift, ACaseBorrowsOnlyFromThoseThatResembleIt) {
  std::vector<SampleDeviation> samples(300, {0.02, 10});
  samples.back().value = 0.2;
  const std::vector<Noise> noises = share_noise(samples);
  EXPECT_LT(noises.front().tail(4 * 0.02), student_tail(4, 10) / 10);
  EXPECT_NEAR(noises.back().tail(4 * 0.2) / student_tail(4, 10), 1, 0.05);
}

TEST(Shift, OneStrayLaunchHidesNothingAndEqualMediansProveNothing) {
  const std::vector<double> stray{990, 995, 1000, 1005, 1010, 9000};
  const std::vector<double> doubled{1980, 1990, 2000, 2010, 2020, 2030};
  const auto shift = [](const std::vector<double>& before, const std::vector<double>& after) {
    return estimate_shifts({{before, after}}).front();
  };
  EXPECT_LT(shift(stray, doubled).p_above(1.05), 1e-5);
  EXPECT_LT(shift(doubled, stray).p_below(1 / 1.05), 1e-5);
  EXPECT_LT(shift(doubled, doubled).p_below(1.05), 0.01);
  EXPECT_GT(shift(std::vector(3, 1000.0), std::vector(3, 1051.0)).p_above(1.05), 0.1);
}

}  // namespace
}  // namespace collscope::stats
