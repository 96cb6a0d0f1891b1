#include "workload/script.hpp"

#include "support.hpp"
#include "workload/demands.hpp"
#include "workload/progress.hpp"

namespace collscope::workload {
namespace {

// Each rank is in two groups, which have both ranks in opposite orders.
Workload two_ranks(const Events& first, const Events& second) {
  const std::vector<RankGroup> groups{{{0, 1}, 2}, {{1, 0}, 2}};
  return {{"", "record", "", 2},
          {{{0, 0, 0, groups}, std::make_shared<Events>(first)},
           {{1, 1, 0, groups}, std::make_shared<Events>(second)}}};
}

Script script_for(const Events& first, const Events& second, double scale = 1) {
  return script_of(two_ranks(first, second), Memory::host, scale);
}

Event allreduce_after(std::int64_t gap_ns, bool is_blocking = true) {
  return {.collective = Collective::allreduce,
          .bytes = 64,
          .datatype = Datatype::float32,
          .is_blocking = is_blocking,
          .gap_ns = gap_ns};
}

TEST(Script, EqualCallsShareAKindAndEmptyOnesHaveNone) {
  const Events events{
      allreduce_after(5), {Collective::bcast}, allreduce_after(0), {Collective::barrier}};
  const Script script = script_for(events, events, 2);
  ASSERT_EQ(script.kinds.size(), 2U);
  EXPECT_EQ(script.kinds[0].call.bytes(), 128);
  std::vector<int> kinds;
  for (const ReplayEvent& event : script.events.at(1)) kinds.push_back(event.kind);
  EXPECT_THAT(kinds, ElementsAre(0, -1, 0, 1, -1));
  EXPECT_EQ(script.events[1][0].gap_ns, 10);
}

TEST(Script, UnevenBlocksBecomeEqualOnesOfTheLargestSize) {
  const CallKind kind =
      script_for({{Collective::alltoallv, 0, 16}}, {{Collective::alltoallv, 0, 80}}).kinds.at(0);
  EXPECT_EQ(kind.call.collective, Collective::alltoall);
  EXPECT_EQ(kind.call.bytes(), 80);
  EXPECT_FALSE(kind.is_tunable);
}

TEST(Script, RanksThatDisagreeAreRefused) {
  const Event bcast{Collective::bcast, 0, 8};
  Event other_root = bcast;
  other_root.root = 1;
  EXPECT_THAT(rejection([&] { script_for({bcast}, {allreduce_after(0)}); }),
              HasSubstr("call 1 of a group is allreduce on rank 1, and bcast on others"));
  EXPECT_THAT(rejection([&] { script_for({bcast}, {other_root}); }), HasSubstr("another root"));
  EXPECT_THAT(rejection([&] {
                script_for({bcast}, {bcast, bcast});
              }),
              HasSubstr("rank 0 makes 1 call and rank 1 makes 2"));
  Workload workload = two_ranks({bcast}, {});
  workload.ranks[1].section.groups.clear();
  EXPECT_THAT(rejection([&] { script_of(workload, Memory::host); }),
              HasSubstr("has 2 ranks, and 1 of them know it"));
}

TEST(Script, ACallIsChangedToOneThatTheLibraryCanMake) {
  EXPECT_EQ(runnable_call({Collective::barrier}, 2, Memory::device).collective,
            Collective::allreduce);
  const Event halves{Collective::allreduce, 0, 64, Datatype::float16};
  EXPECT_EQ(runnable_call(halves, 2, Memory::device).datatype, Datatype::float16);
  EXPECT_EQ(runnable_call(halves, 2, Memory::host).datatype, Datatype::float32);
  EXPECT_EQ(runnable_call(halves, 2, Memory::host).bytes(), 64);
  EXPECT_EQ(runnable_call({Collective::allgather, 0, 6}, 2, Memory::host).bytes(), 6);
}

TEST(Progress, ABlockingCallWaitsForTheLastRank) {
  const std::vector<RankCosts> costs =
      predict_costs(script_for({allreduce_after(10)}, {allreduce_after(50)}), {100});
  EXPECT_EQ(costs.at(0).total_ns, 150);
  EXPECT_EQ(costs.at(0).by_kind.at(0).exposed_ns, 140);
  EXPECT_EQ(costs.at(1).by_kind.at(0).exposed_ns, 100);
}

TEST(Progress, NonblockingCallsHideBehindComputationAndRunOneAfterAnother) {
  const Events events{
      allreduce_after(0, false), allreduce_after(0, false), {.awaited = 1, .gap_ns = 170}};
  const RankCosts costs = predict_costs(script_for(events, events), {100}).at(0);
  EXPECT_EQ(costs.total_ns, 200);
  EXPECT_EQ(costs.by_kind.at(0).calls, 2);
  EXPECT_EQ(costs.by_kind.at(0).time_ns, 200);
  EXPECT_EQ(costs.by_kind.at(0).exposed_ns, 30);
}

TEST(Progress, GroupsEnteredInOppositeOrdersAreADeadlock) {
  const Event first{Collective::barrier, 0};
  const Event second{Collective::barrier, 1};
  EXPECT_THAT(rejection([&] {
                predict_costs(script_for({first, second}, {second, first}), {1, 1});
              }),
              HasSubstr("rank 0 would wait for ever"));
}

TEST(Demands, CountEachModeOfACollectiveOnceUnderItsUsualDatatype) {
  const Events events{{Collective::allreduce, 0, 8, Datatype::int32},
                      allreduce_after(0),
                      allreduce_after(0),
                      allreduce_after(0, false),
                      {.collective = Collective::bcast, .bytes = 8, .is_message = true},
                      {Collective::gatherv, 1, 24}};
  const std::vector<Demand> demands = demands_of(two_ranks(events, events), Memory::host);
  ASSERT_EQ(demands.size(), 3U);
  EXPECT_EQ(demands[0].call.datatype, Datatype::float32);
  EXPECT_EQ(demands[0].nodes, 2);
  EXPECT_EQ(demands[0].ns_by_bytes.size(), 2U);
  EXPECT_GT(demands[0].ns_by_bytes.at(64), demands[0].ns_by_bytes.at(8));
  EXPECT_EQ(demands[1].call.mode, Mode::nonblocking);
  EXPECT_EQ(demands[2].call.collective, Collective::gatherv);
}

}  // namespace
}  // namespace collscope::workload
