#include "analysis/comparability.hpp"
#include "analysis/measured_row.hpp"
#include "analysis/system.hpp"
#include "support.hpp"
#include "support/exit_code.hpp"

namespace collscope::analysis {
namespace {

ComparedRun side_with(const char* name, std::vector<results::Row> rows) {
  ComparedRun run{results::RunDirectory(name), {}, {name, "MPI", std::move(rows), {}}, {}};
  for (int id = 0; id < std::ssize(run.summary.rows); ++id) run.ids.push_back(id);
  return run;
}

results::Row crashed_row(const std::string& algorithm) {
  return {.which = measured_row(algorithm, 1).which, .status = Status::crashed};
}

struct TwoRuns {
  TwoRuns(std::vector<results::Row> old_rows, std::vector<results::Row> new_rows)
      : before(side_with("old", std::move(old_rows))),
        after(side_with("new", std::move(new_rows))) {}

  RunVerdict verdict(bool is_strict = false) const {
    return judge_run(before, after, changes, 1.05, is_strict);
  }

  ComparedRun before;
  ComparedRun after;
  std::vector<CaseChange> changes = find_changes(before, after, 1.05);
};

TEST(Changes, EachCaseIsJudgedAgainstTheThreshold) {
  const TwoRuns runs({measured_row("a", 1000), measured_row("b", 1000), measured_row("c", 1000)},
                     {measured_row("c", 1010), measured_row("b", 500), measured_row("a", 2000)});
  ASSERT_EQ(runs.changes.size(), 3U);
  EXPECT_EQ(runs.changes[0].change, Change::slower);
  EXPECT_EQ(runs.changes[0].ratio, 2);
  EXPECT_EQ(runs.changes[1].change, Change::faster);
  EXPECT_EQ(runs.changes[2].change, Change::equivalent);
  EXPECT_EQ(runs.verdict().regressions, 1);
  EXPECT_EQ(runs.verdict().exit_code(), support::exit_failed);
}

TEST(Changes, CasesWithoutTwoTimesAreJudgedByTheirStatus) {
  const TwoRuns runs(
      {measured_row("a", 1), crashed_row("b"), measured_row("c", 1), crashed_row("e")},
      {crashed_row("a"), measured_row("b", 1), measured_row("d", 1), crashed_row("e")});
  std::vector<Change> kinds;
  for (const CaseChange& pair : runs.changes) kinds.push_back(pair.change);
  ASSERT_THAT(kinds, ElementsAre(Change::broken, Change::repaired, Change::missing, Change::added,
                                 Change::inconclusive));
  EXPECT_EQ(runs.changes.back().doubt, Doubt::fails_in_both);
}

TEST(Changes, TooFewLaunchesGiveNoVerdictUnlessItIsStrict) {
  const TwoRuns slower({measured_row("a", 1000, 1)}, {measured_row("a", 2000, 1)});
  EXPECT_EQ(slower.changes.at(0).doubt, Doubt::few_launches);
  EXPECT_EQ(slower.verdict().exit_code(), support::exit_undecided);
  EXPECT_EQ(slower.verdict(true).exit_code(), support::exit_failed);
  const TwoRuns alike({measured_row("a", 1000, 1)}, {measured_row("a", 1010, 1)});
  EXPECT_EQ(alike.verdict(true).exit_code(), support::exit_done);
}

TEST(Changes, RunsThatCannotBePairedAreRefused) {
  const results::Row a = measured_row("a", 1);
  EXPECT_THAT(rejection([&] { TwoRuns({a}, {measured_row("b", 1)}); }),
              HasSubstr("old and new have no measured case in common"));
  EXPECT_THAT(rejection([&] { TwoRuns({a, a}, {a}); }), HasSubstr("twice"));
}

TEST(Comparability, OnlyTheMethodsThatDifferAreNamed) {
  TwoRuns runs({measured_row("a", 1)}, {measured_row("a", 1)});
  EXPECT_TRUE(method_differences(runs.before.summary, runs.after.summary).empty());
  runs.after.summary.method.cache = Cache::cold;
  EXPECT_THAT(method_differences(runs.before.summary, runs.after.summary),
              ElementsAre(HasSubstr("the cache was hot, and is now cold")));
}

TEST(Comparability, AMeanOverRanksCannotClearANewRun) {
  results::Row mean = measured_row("a", 1000);
  mean.provenance = {"OMB", "mean over ranks of each rank's mean"};
  const RunVerdict flattered = TwoRuns({measured_row("a", 1000)}, {mean}).verdict();
  EXPECT_THAT(flattered.blind_spots, ElementsAre(HasSubstr("can hide a slowdown")));
  EXPECT_EQ(flattered.exit_code(), support::exit_undecided);
  EXPECT_EQ(TwoRuns({mean}, {measured_row("a", 1000)}).verdict().exit_code(), support::exit_done);
}

TEST(SystemTable, APersonIsToldWhatDescribesOnlyARank) {
  const results::Table table =
      system_table({{"cores", {"1"}}, {"cpu", {"Xeon"}}, {"numa_nodes", {"0"}}}, false);
  EXPECT_THAT(render_properties(table, results::Format::csv), HasSubstr("\ncores,1\n"));
  const std::string text = render_properties(table, results::Format::text);
  EXPECT_THAT(text, HasSubstr("  cores (in a rank's binding)  "));
  EXPECT_THAT(text, HasSubstr("  cpu  "));
  EXPECT_THAT(text, HasSubstr("  numa_nodes (ids in a rank's binding)  0\n"));
}

}  // namespace
}  // namespace collscope::analysis
