#include "analysis/stage_graph.hpp"

#include "schedule/lowering.hpp"
#include "support.hpp"

namespace collscope::analysis {
namespace {

class RingStages : public testing::Test {
 protected:
  // Each stage takes 10 ns, and each rank enters 100 ns after the one before.
  RingStages() {
    for (int rank = 0; rank < call.ranks; ++rank) {
      RankProfile& own = profile.ranks.emplace_back(RankProfile{100.0 * rank});
      const Schedule schedule = ring.build(call, world, rank);
      int number = 0;
      for (const Step& step : schedule.steps) {
        const Step lowered = lower(step, schedule);
        for (const auto& [region, operations] : regions_of(lowered, ++number, 4)) {
          const bool is_named = region.phase != nullptr && *region.phase != '\0';
          own.stages.push_back({is_named ? region.phase : "allreduce", number, number,
                                region.activity, region.bytes, 10});
        }
      }
    }
  }

  std::optional<StageGraph> graph() const { return build_stage_graph(ring, call, world, profile); }

  Call call{.ranks = 3, .count = 30};
  Placement world = Placement::blocked(3, 1);
  ChosenAlgorithm ring = choose_algorithm(Collective::allreduce, "ref/ring");
  CallProfile profile;
};

TEST_F(RingStages, EverySendIsMatchedWithItsReceiveOnAnotherRank) {
  const StageGraph built = graph().value();
  int sends = 0;
  for (int rank = 0; rank < call.ranks; ++rank) {
    for (int index = 0; index < std::ssize(built.ranks[rank]); ++index) {
      for (const MessageEnd& end : built.at({rank, index}).messages) {
        if (!end.is_outgoing) continue;
        ++sends;
        EXPECT_EQ(end.bytes, 40);
        EXPECT_NE(end.partner.rank, rank);
        EXPECT_TRUE(std::ranges::any_of(built.at(end.partner).messages, [&](const MessageEnd& it) {
          return !it.is_outgoing && it.partner.rank == rank && it.partner.index == index;
        }));
      }
    }
  }
  EXPECT_EQ(sends, 12);
}

TEST_F(RingStages, StagesFollowEachOtherFromTheRanksArrival) {
  const StageGraph built = graph().value();
  EXPECT_EQ(built.at({2, 0}).start_ns, 200);
  EXPECT_EQ(built.at({2, 3}).start_ns, 230);
  EXPECT_FALSE(built.is_estimated);
}

TEST_F(RingStages, AProfileWithOtherBytesGivesNoGraph) {
  ++profile.ranks[1].stages.front().bytes;
  EXPECT_FALSE(graph());
}

TEST_F(RingStages, AProfileThatLacksAStageGivesNoGraph) {
  profile.ranks[1].stages.pop_back();
  EXPECT_FALSE(graph());
}

}  // namespace
}  // namespace collscope::analysis
