#include "formats/traces/overlaps.hpp"

#include "support.hpp"

namespace collscope::traces {
namespace {

TEST(Overlaps, ACallThatRanAloneBlocks) {
  workload::Events events;
  EXPECT_EQ(place_calls({{{10, 30}, {}}}, {{0, 10}, {30, 35}}, events), 5);
  ASSERT_EQ(events.size(), 1);
  EXPECT_TRUE(events[0].is_blocking);
  EXPECT_EQ(std::tie(events[0].gap_ns, events[0].time_ns), std::tuple(10, 20));
}

TEST(Overlaps, ACallIsAwaitedWhereTheComputationBesideItEnded) {
  workload::Events events;
  EXPECT_EQ(place_calls({{{10, 50}, {}}}, {{50, 57}, {0, 25}}, events), 7);
  ASSERT_EQ(events.size(), 2);
  EXPECT_FALSE(events[0].is_blocking);
  EXPECT_EQ(std::tie(events[1].awaited, events[1].gap_ns), std::tuple(0, 15));
}

TEST(Overlaps, CallsComeInTheOrderOfTheirStarts) {
  workload::Events events;
  place_calls({{{40, 50}, {.bytes = 2}}, {{10, 20}, {.bytes = 1}}}, {}, events);
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(std::tie(events[0].bytes, events[1].bytes, events[1].gap_ns), std::tuple(1, 2, 20));
}

}  // namespace
}  // namespace collscope::traces
