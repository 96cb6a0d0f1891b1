#include <sstream>

#include "replay/export.hpp"
#include "replay/one_call.hpp"
#include "support.hpp"

namespace collscope::replay {
namespace {

std::string goal_text(const GoalExport& goal) {
  std::ostringstream out;
  goal.write(out, 0);
  return out.str();
}

GoalExport two_ranks_as_goal(const rules::DecisionTable* table,
                             const std::map<Collective, std::string>& named = {}) {
  return {one_call_script(256), Placement::blocked(2, 1), table, named};
}

TEST(GoalExport, EachRankComputesAndThenExchangesItsMessages) {
  const std::string text =
      goal_text(two_ranks_as_goal(nullptr, {{Collective::allreduce, "ref/recursive_doubling"}}));
  const std::size_t second = text.find("rank 1 {");
  EXPECT_THAT(text.substr(0, second),
              AllOf(HasSubstr("num_ranks 2\n"), HasSubstr("l1: calc 100 "),
                    HasSubstr("send 1024b to 1 tag 0"), HasSubstr("l3 requires l2")));
  EXPECT_THAT(text.substr(second), HasSubstr("recv 1024b from 0 tag 0"));
}

TEST(GoalExport, TheNotesSayWhichScheduleStandsIn) {
  EXPECT_THAT(two_ranks_as_goal(nullptr).notes,
              ElementsAre("allreduce on 2 ranks: ref/ring, in place of the default"));
  const rules::DecisionTable table = table_choosing("mpi/recursive_doubling");
  EXPECT_THAT(two_ranks_as_goal(&table).notes,
              ElementsAre(HasSubstr("ref/recursive_doubling, in place of mpi/recursive_doubling")));
}

TEST(GoalExport, AScriptThatWouldDeadlockIsRefused) {
  const Call call{.ranks = 2, .count = 2};
  const workload::Script crossed{{{{0, 1}}, {{0, 1}}},
                                 {{0, call}, {1, call}},
                                 {{{0, 0, 0}, {0, 1, 1}}, {{0, 1, 0}, {0, 0, 1}}}};
  EXPECT_THAT(rejection([&] { GoalExport(crossed, Placement::blocked(2, 1), nullptr, {}); }),
              HasSubstr("would wait for ever"));
}

TEST(GoalExport, AnExperimentMustNameOneCall) {
  const config::Experiment several = config::read_experiment(std::nullopt, {{"ranks", "2,4"}});
  EXPECT_THAT(rejection([&] { call_as_goal({several}); }), HasSubstr("a file holds one call"));
}

TEST(GoalExport, OnlyAnExportIsRecognisedAsOne) {
  const TemporaryDirectory directory;
  const fs::path file = directory.path() / "call.goal";
  support::replace_file(file, goal_text(two_ranks_as_goal(nullptr)));
  EXPECT_TRUE(is_exported(file));
  support::replace_file(file, "num_ranks 2\n// written by hand\n");
  EXPECT_FALSE(is_exported(file));
}

}  // namespace
}  // namespace collscope::replay
