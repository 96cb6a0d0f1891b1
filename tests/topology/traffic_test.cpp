#include "topology/traffic.hpp"

#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support.hpp"
#include "support/random.hpp"
#include "topology/rank_order.hpp"

namespace collscope::topology {
namespace {

Traffic traffic_of(const Network& network, const std::vector<Flow>& flows) {
  Traffic traffic(network);
  for (const Flow& flow : flows) traffic.add(flow);
  return traffic;
}

Count global_bytes(const Network& network, const std::vector<Flow>& flows) {
  return traffic_of(network, flows).across.back().bytes;
}

Network suggested(const Network& network, const std::vector<Flow>& flows) {
  RankOrder order(network);
  for (const Flow& flow : flows) order.add(flow);
  return order.suggest();
}

TEST(Traffic, AMessageCountsOnEveryLevelThatItCrosses) {
  const Network network =
      place_ranks(Placement::blocked(16, 2), {}, parse_topology_shape("dragonfly:2x2"));
  const Traffic traffic = traffic_of(
      network, {{0, 0, 5}, {0, 1, 1}, {0, 2, 10}, {0, 4, 100}, {0, 8, 1000}, {9, 1, 10000}});
  EXPECT_EQ(traffic.total.bytes, 11111);
  EXPECT_EQ(traffic.between_nodes.bytes, 11110);
  EXPECT_EQ(traffic.across[0].bytes, 11100);
  EXPECT_EQ(traffic.across[1].bytes, 11000);
  EXPECT_EQ(traffic.across[1].messages, 2);
  EXPECT_EQ(traffic.busiest_link().name, "1 to 0");
  EXPECT_EQ(traffic.busiest_link().bytes, 10000);
}

TEST(Traffic, TorusMessagesGoTheShorterWayRoundOneDimensionAtATime) {
  const Network network =
      place_ranks(Placement::blocked(16, 1), {}, parse_topology_shape("torus:4x4"));
  const Traffic traffic = traffic_of(network, {{0, 7, 10}, {3, 7, 1}});
  EXPECT_EQ(traffic.hop_bytes, 21);
  EXPECT_EQ(traffic.busiest_link().name, "(3,0) to (3,1)");
  EXPECT_EQ(traffic.busiest_link().bytes, 11);
}

TEST(RankOrder, ARingCrossesOnceForEachGroupHoweverItsNodesAreScattered) {
  std::vector<Flow> ring;
  std::vector<std::string> nodes;
  for (int rank = 0; rank < 60; ++rank) {
    ring.push_back({rank, (rank + 1) % 60, 1});
    nodes.push_back(fmt::format("g{}x1", rank % 5));
  }
  support::shuffle(nodes, 3);
  const Network network = network_of_groups(fmt::format("{}", fmt::join(nodes, " ")), 1);
  EXPECT_GT(global_bytes(network, ring), 40);
  EXPECT_EQ(global_bytes(suggested(network, ring), ring), 5);
}

TEST(RankOrder, ARingOnATorusTakesOneHopAtATime) {
  const Network network =
      place_ranks(Placement::blocked(64, 1), {}, parse_topology_shape("torus:4x4x4"));
  std::vector<Flow> ring;
  ring.reserve(64);
  for (int rank = 0; rank < 64; ++rank) ring.push_back({rank, (rank + 1) % 64, 1});
  EXPECT_EQ(traffic_of(network, ring).hop_bytes, 64 + 16 + 4);
  EXPECT_EQ(traffic_of(suggested(network, ring), ring).hop_bytes, 64);
}

TEST(RankOrder, IsNeverWorseAndGivesEachHostAsManyRanksAsItHad) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    std::string groups;
    for (int part = 0; part < 6; ++part) {
      groups += fmt::format("{}x{} ", support::below(support::mix(seed, part), 3),
                            1 + support::below(support::mix(seed, 10 + part), 5));
    }
    Network network = network_of_groups(groups, 2);
    for (int node = 0; node < network.placement.nodes(); ++node) {
      network.hosts.push_back(fmt::format("n{}", node));
    }
    const int ranks = network.placement.ranks();
    std::vector<Flow> flows;
    flows.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      flows.push_back(
          {rank, static_cast<int>(support::below(support::mix(seed, 20 + rank), ranks)), 1000});
    }
    const Network better = suggested(network, flows);
    EXPECT_LE(global_bytes(better, flows), global_bytes(network, flows)) << groups;
    EXPECT_TRUE(std::ranges::is_permutation(host_file_of(better), host_file_of(network))) << groups;
  }
}

}  // namespace
}  // namespace collscope::topology
