#include "replay/outcome.hpp"

#include "replay/one_call.hpp"
#include "support.hpp"

namespace collscope::replay {
namespace {

// A launch of one rank that only communicates, with these times for its two kinds of call.
ReplayOutcome launch_taking(std::int64_t small_ns, std::int64_t large_ns) {
  ReplayOutcome outcome{0, std::vector<workload::KindCost>(2), {"default", "default"}};
  outcome.add({small_ns + large_ns, {{0, {1, small_ns, small_ns}}, {1, {1, large_ns, large_ns}}}});
  return outcome;
}

ReplayReport report_on(ReplayLaunches launches) {
  ReplayReport report;
  report.header.ranks = 1;
  report.script.kinds = {{0, {.count = 1}}, {0, {.count = 1000}}};
  report.launches = std::move(launches);
  return report;
}

TEST(ReplayOutcome, TheSlowestRankGivesTheTotalAndCostsAddUp) {
  ReplayOutcome outcome{0, std::vector<workload::KindCost>(1)};
  outcome.add({70, {{0, {2, 30, 10}}}});
  outcome.add({50, {{0, {2, 40, 5}}}});
  EXPECT_EQ(outcome.total_ns, 70);
  EXPECT_EQ(outcome.costs[0].calls, 4);
  EXPECT_EQ(outcome.costs[0].time_ns, 70);
  EXPECT_EQ(outcome.costs[0].exposed_ns, 15);
}

// Each kind's median is 90, but the median launch takes 100.
TEST(ReplayOutcome, NoisyLaunchesNeverExposeMoreThanTheStepTakes) {
  const ReplayReport report =
      report_on({{launch_taking(90, 10), launch_taking(10, 90), launch_taking(90, 90)}});
  const StepCost step = report.lines().front().costs[0];
  EXPECT_EQ(step.time_ns, 100);
  EXPECT_EQ(step.exposed_ns, 100);
}

TEST(ReplayOutcome, LinesAreForOneStepWithTheMostExposedCallFirst) {
  ReplayReport report = report_on({{launch_taking(20, 80)}, {launch_taking(20, 30)}});
  report.header.steps = 2;
  report.extrapolated = {1};
  const std::vector<ReplayLine> lines = report.lines();
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[1].kind, &report.script.kinds[1]);
  EXPECT_EQ(lines[1].calls, 0.5);
  EXPECT_EQ(lines[1].costs[0].time_ns, 40);
  EXPECT_EQ(lines[1].costs[1].time_ns, 15);
  EXPECT_TRUE(lines[0].is_extrapolated);
  EXPECT_FALSE(lines[2].is_extrapolated);
  EXPECT_DOUBLE_EQ(report.launches.gain().value().speedup, 2);
}

TEST(ReplayOutcome, AlikeCallsOfSeveralGroupsShareALine) {
  ReplayReport report = report_on({{launch_taking(20, 80)}});
  report.script.kinds[1] = {1, report.script.kinds[0].call};
  ASSERT_EQ(report.lines().size(), 2U);
  EXPECT_EQ(report.lines()[1].costs[0].time_ns, 100);
  EXPECT_FALSE(report.launches.gain());
}

TEST(ReplayOutcome, NoRuleReachesACallThatIsNotTunable) {
  const rules::DecisionTable table = table_choosing("ref/ring");
  workload::CallKind kind = one_call_script(8).kinds[0];
  EXPECT_EQ(rule_for(&table, kind, 0), table.rules.data());
  kind.is_tunable = false;
  EXPECT_EQ(rule_for(&table, kind, 0), nullptr);
}

}  // namespace
}  // namespace collscope::replay
