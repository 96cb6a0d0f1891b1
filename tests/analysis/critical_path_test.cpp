#include "analysis/critical_path.hpp"

#include "support.hpp"

namespace collscope::analysis {
namespace {

TimedStage stage_at(double start_ns, double time_ns, Activity activity,
                    std::vector<MessageEnd> messages = {}) {
  return {{"phase", 1, 1, activity, 0, time_ns}, start_ns, std::move(messages)};
}

// Gives `rank:nanoseconds` for each stage.
std::vector<std::string> ranks_and_times(const CriticalPath& path) {
  std::vector<std::string> texts;
  for (const auto& [rank, stage] : path.links) {
    texts.push_back(std::to_string(rank) + ":" + std::to_string(static_cast<int>(stage.time_ns)));
  }
  return texts;
}

// Rank 1 reduces for 80 ns and then sends. Rank 0 waits for that from the start, and then copies.
StageGraph slow_sender() {
  return {{{stage_at(0, 100, Activity::communication, {{{1, 1}, 8, false}}),
            stage_at(100, 5, Activity::copy)},
           {stage_at(0, 80, Activity::reduction),
            stage_at(80, 10, Activity::communication, {{{0, 0}, 8, true}})}}};
}

TEST(CriticalPath, AWaitIsChargedToTheWorkOfTheRankThatCausedIt) {
  const CriticalPath path = find_critical_path(slow_sender(), Sync::window, 0);
  EXPECT_THAT(ranks_and_times(path), ElementsAre("1:80", "0:20", "0:5"));
  EXPECT_EQ(path.links.front().stage.activity, Activity::reduction);
  EXPECT_EQ(path.basis, CriticalPath::Basis::chain);
}

TEST(CriticalPath, StepsThatWereTimedTogetherMakeItAnEstimate) {
  StageGraph graph = slow_sender();
  graph.is_estimated = true;
  EXPECT_EQ(find_critical_path(graph, Sync::window, 0).basis, CriticalPath::Basis::estimated_chain);
}

TEST(CriticalPath, ALateRankAppearsAsALateStart) {
  const StageGraph graph{{{stage_at(0, 60, Activity::communication, {{{1, 0}, 8, false}})},
                          {stage_at(50, 5, Activity::communication, {{{0, 0}, 8, true}})}}};
  const CriticalPath path = find_critical_path(graph, Sync::window, 0);
  ASSERT_THAT(ranks_and_times(path), ElementsAre("1:50", "0:10"));
  EXPECT_EQ(path.links.front().stage.phase, "late start");
}

TEST(CriticalPath, AnEagerSendDoesNotWaitForItsReceiver) {
  const StageGraph graph{{{stage_at(0, 5, Activity::communication, {{{1, 1}, 8, true}}),
                           stage_at(5, 95, Activity::reduction)},
                          {stage_at(0, 50, Activity::copy),
                           stage_at(50, 1, Activity::communication, {{{0, 0}, 8, false}})}}};
  EXPECT_THAT(ranks_and_times(find_critical_path(graph, Sync::window, 0)),
              ElementsAre("0:5", "0:95"));
}

TEST(CriticalPath, WithoutMessagesTheRankWithMostWorkStandsInForIt) {
  const Stage waiting{"call", 0, 0, Activity::communication, 0, 100};
  const Stage working{"call", 0, 0, Activity::reduction, 0, 70};
  const CriticalPath path =
      busiest_rank({.ranks = {{.stages = {waiting}}, {.stages = {working}, .rank = 1}}});
  ASSERT_THAT(ranks_and_times(path), ElementsAre("1:70", "0:30"));
  EXPECT_EQ(path.links.back().stage.phase, "other ranks");
  EXPECT_EQ(path.basis, CriticalPath::Basis::one_rank);
}

}  // namespace
}  // namespace collscope::analysis
