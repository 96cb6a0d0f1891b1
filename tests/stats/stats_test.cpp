#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "stats/clock_step.hpp"
#include "stats/stopping.hpp"
#include "stats/verdict.hpp"

namespace collscope::stats {
namespace {

std::vector<double> one_to(int n) {
  std::vector<double> values(n);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

TEST(MedianInterval, NeedsSixValuesAndMatchesTheBinomialTables) {
  EXPECT_FALSE(median_interval(one_to(fewest_for_interval - 1)));
  for (const auto& [n, low] :
       {std::pair{6, 1}, {8, 1}, {9, 2}, {20, 6}, {100, 40}, {10000, 4902}}) {
    const Interval interval = median_interval(one_to(n)).value();
    EXPECT_EQ(interval.low, low) << n;
    EXPECT_EQ(interval.high, n + 1 - low) << n;
  }
}

TEST(MedianInterval, CoversTheMedianOfSkewedNoise) {
  std::mt19937 random(1);
  std::lognormal_distribution noise(0.0, 0.5);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> launches(6);
    std::ranges::generate(launches, [&] { return noise(random); });
    std::ranges::sort(launches);
    const Interval interval = median_interval(launches).value();
    covered += interval.low <= 1 && 1 <= interval.high ? 1 : 0;
  }
  EXPECT_GE(covered, 1900);
}

TEST(Verdict, FollowsTheIntervalAndTheMargin) {
  EXPECT_EQ(compare_pairs({1.2, 1.1, 1.3, 1.02, 1.2, 1.2}).verdict, Verdict::faster);
  EXPECT_EQ(compare_pairs({0.8, 0.9, 0.7, 0.99, 0.8, 0.8}).verdict, Verdict::slower);
  EXPECT_EQ(compare_pairs({1.01, 1.02, 1.01, 1.02, 1.01, 1.01}).verdict, Verdict::equivalent);
  EXPECT_EQ(compare_pairs({1.2, 1.1, 1.3, 0.98, 1.2, 1.2}).verdict, Verdict::inconclusive);
  EXPECT_EQ(compare_pairs({2, 2, 2, 2, 2}).verdict, Verdict::inconclusive);
}

TEST(Verdict, WithoutAnIntervalALeadMustBeLargeAndHoldInEveryPair) {
  EXPECT_EQ(compare_pairs({1.09}).direction, 0);
  EXPECT_EQ(compare_pairs({1.2}).direction, 1);
  EXPECT_EQ(compare_pairs({0.8, 0.7, 0.95}).direction, -1);
  EXPECT_EQ(compare_pairs({1.3, 1.3, 0.9}).direction, 0);
  EXPECT_EQ(compare_exactly(231'001.0 / 231'000).direction, 0);
  EXPECT_EQ(compare_exactly(1.05).direction, 1);
}

TEST(Verdict, ACoarseTimerShowsNeitherALeadOfOneStepNorEquivalence) {
  const auto verdict_of = [](double baseline_ns, double candidate_ns, double step_ns) {
    const Comparison plain = compare_pairs(std::vector(6, baseline_ns / candidate_ns));
    return limit_to_step(plain, baseline_ns, candidate_ns, step_ns).verdict;
  };
  EXPECT_EQ(verdict_of(61, 50, 10), Verdict::inconclusive);
  EXPECT_EQ(verdict_of(70, 50, 10), Verdict::faster);
  EXPECT_EQ(verdict_of(50, 50, 10), Verdict::inconclusive);
  EXPECT_EQ(verdict_of(5000, 5000, 10), Verdict::equivalent);
  EXPECT_EQ(verdict_of(50, 50, 0), Verdict::equivalent);
}

// Both readings of the clock are cut to whole nanoseconds, as a real one's are.
std::vector<std::int64_t> durations_on(double tick_ns, double typical_ns, int count) {
  std::mt19937 random(4);
  std::lognormal_distribution noise(0.0, 0.1);
  std::uniform_real_distribution start(0.0, 1e9);
  const auto reading = [=](double now_ns) {
    return static_cast<std::int64_t>(std::floor(now_ns / tick_ns) * tick_ns);
  };
  std::vector<std::int64_t> durations(count);
  std::ranges::generate(durations, [&] {
    const double start_ns = start(random);
    return reading(start_ns + typical_ns * noise(random)) - reading(start_ns);
  });
  return durations;
}

TEST(ClockStep, IsReadFromDurationsThatPileUp) {
  EXPECT_NEAR(clock_step_ns(durations_on(10.02, 400, 1000)).value(), 10, 0.5);
  EXPECT_NEAR(clock_step_ns(durations_on(41.67, 300, 1000)).value(), 41.67, 1);
  EXPECT_EQ(clock_step_ns(durations_on(1000, 1400, 1000)), 1000);
  EXPECT_EQ(clock_step_ns(durations_on(1, 400, 1000)), 1);
}

TEST(ClockStep, IsNotGuessedFromFewOrOddlySpacedDurations) {
  EXPECT_EQ(clock_step_ns({}), std::nullopt);
  EXPECT_EQ(clock_step_ns({1000, 2000, 3000}), std::nullopt);
  EXPECT_EQ(clock_step_ns(std::vector<std::int64_t>(50, 1000)), std::nullopt);
  EXPECT_EQ(clock_step_ns({700, 700, 700, 700, 1900, 1900, 1900, 1900}), std::nullopt);
}

TEST(Verdict, EqualCandidatesRarelyDiffer) {
  std::mt19937 random(2);
  std::lognormal_distribution noise(0.0, 0.1);
  int false_verdicts = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> speedups(6);
    std::ranges::generate(speedups, [&] { return noise(random); });
    const Verdict verdict = compare_pairs(speedups).verdict;
    false_verdicts += verdict == Verdict::faster || verdict == Verdict::slower ? 1 : 0;
  }
  EXPECT_LE(false_verdicts, 100);
}

// Runs the rule to its end on samples that cost 1 us each.
SamplingState sample_until_done(const StoppingRule& rule, double spread) {
  std::mt19937 random(3);
  std::lognormal_distribution noise(0.0, spread);
  std::vector<double> samples;
  SamplingState state{.sample_cost_ns = 1000};
  while (const std::int64_t block = next_block_samples(rule, state)) {
    std::generate_n(std::back_inserter(samples), block, [&] { return noise(random); });
    std::ranges::sort(samples);
    state = {std::ssize(samples), samples, state.blocks + 1, 1000 * std::ssize(samples), 1000};
  }
  state.sorted_samples = {};
  return state;
}

TEST(Stopping, NoisyCasesGetMoreSamplesUpToTheCap) {
  const StoppingRule rule{.precision = 0.02, .time_cap_ns = 40'000'000};
  const SamplingState quiet = sample_until_done(rule, 0.01);
  EXPECT_GE(quiet.blocks, 4);
  EXPECT_GT(sample_until_done(rule, 0.6).taken, 3 * quiet.taken);
  EXPECT_NEAR(static_cast<double>(sample_until_done(rule, 5).spent_ns), 42e6, 2e6);
}

TEST(Stopping, FixedIterationsAreExactAndSlowCasesStillGetSome) {
  EXPECT_EQ(sample_until_done({.iterations = 1001}, 1).taken, 1001);
  EXPECT_EQ(sample_until_done({.precision = 0.02, .time_cap_ns = 1}, 1).taken, fewest_samples);
}

}  // namespace
}  // namespace collscope::stats
