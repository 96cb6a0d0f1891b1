// The test vectors of the Bine specification.
#include <map>
#include <set>

#include <collscope/patterns/bine.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "schedule/verify/verify_algorithm.hpp"
#include "support.hpp"

namespace collscope {
namespace {

constexpr Distance doubling = Distance::doubling;
constexpr Distance halving = Distance::halving;

std::string row(int size, const char* format, const std::function<int(int)>& value) {
  std::vector<std::string> cells;
  for (int rank = 0; rank < size; ++rank) {
    cells.push_back(fmt::format(fmt::runtime(format), value(rank)));
  }
  return fmt::format("{}", fmt::join(cells, " "));
}

std::string peers(int size, int level) {
  return row(size, "{}", [=](int r) { return bine_peer(r, level, size); });
}

std::string slots(int size) {
  return row(size, "{}", [=](int r) { return bine_butterfly(size, doubling).slot(r); });
}

std::vector<Schedule> schedules_of(const Problem& problem, const std::string& name) {
  return build_all_ranks(choose_algorithm(problem.collective, name),
                         {problem, std::vector<int>(problem.ranks)});
}

// The edges that the registered bcast really uses, by the round in which they carry the vector.
std::string edges(int size, Distance distance, int root = 0) {
  const std::vector<Schedule> schedules =
      schedules_of({.collective = Collective::bcast, .ranks = size, .count = 1, .root = root},
                   distance == halving ? "ref/bine_latency" : "ref/bine_latency_doubling");
  const Butterfly butterfly = bine_butterfly(size, distance);
  std::map<int, std::vector<std::string>> by_step;
  for (int v = 0; v < size; ++v) {
    for (const Step& step : schedules[(v + root) % size].steps) {
      const Operation& op = step.operations.at(0);
      int level = 0;
      while (level < butterfly.steps && (butterfly.peer(v, level) + root) % size != op.peer) {
        ++level;
      }
      if (op.is_outgoing()) {
        by_step[level].push_back(fmt::format("{}>{}", (v + root) % size, op.peer));
      }
    }
  }
  std::vector<std::string> steps;
  for (const auto& [level, list] : by_step) {
    steps.push_back(fmt::format("{}", fmt::join(list, " ")));
  }
  return fmt::format("{}", fmt::join(steps, " ; "));
}

// What the registered reduce-scatter sends, with one element to a block.
std::string sends(int size, Distance distance, int rank) {
  const std::vector<Schedule> schedules =
      schedules_of({.collective = Collective::reduce_scatter, .ranks = size, .count = size},
                   distance == doubling ? "ref/bine_block_by_block" : "ref/bine_two_transmissions");
  std::vector<std::string> steps;
  for (const Step& step : schedules[rank].steps) {
    std::set<Count> blocks;
    for (const Operation& op : step.operations) {
      for (Count i = 0; op.is_outgoing() && i < op.count; ++i) blocks.insert(op.from.offset + i);
    }
    if (!blocks.empty()) {
      steps.push_back(fmt::format("{}:{}", step.operations[0].peer, fmt::join(blocks, ",")));
    }
  }
  return fmt::format("{}", fmt::join(steps, " "));
}

TEST(Bine, LabelsAndPeersOfEightRanks) {
  EXPECT_EQ(row(7, "{}", bine_distance), "1 -1 3 -5 11 -21 43");
  EXPECT_EQ(row(8, "{:03b}", [](int r) { return negabinary(r, 8); }),
            "000 001 110 111 100 101 010 011");
  EXPECT_EQ(row(8, "{:03b}", [](int r) { return bine_label(r, 8); }),
            "000 001 011 100 110 111 101 010");
  EXPECT_EQ(slots(8), "0 4 6 1 3 7 5 2");
  EXPECT_EQ(peers(8, 0), "1 0 3 2 5 4 7 6");
  EXPECT_EQ(peers(8, 1), "7 2 1 4 3 6 5 0");
  EXPECT_EQ(peers(8, 2), "3 6 5 0 7 2 1 4");
}

TEST(Bine, LabelsAndPeersOfSixteenRanks) {
  EXPECT_EQ(row(16, "{:04b}", [](int r) { return negabinary(r, 16); }),
            "0000 0001 0110 0111 0100 0101 1010 1011 1000 1001 1110 1111 1100 1101 0010 0011");
  EXPECT_EQ(row(16, "{:04b}", [](int r) { return bine_label(r, 16); }),
            "0000 0001 0011 0100 1010 0111 1001 1110 1100 1101 1111 1000 0110 1011 0101 0010");
  EXPECT_EQ(slots(16), "0 8 12 2 5 14 9 7 3 11 15 1 6 13 10 4");
  EXPECT_EQ(peers(16, 0), "1 0 3 2 5 4 7 6 9 8 11 10 13 12 15 14");
  EXPECT_EQ(peers(16, 1), "15 2 1 4 3 6 5 8 7 10 9 12 11 14 13 0");
  EXPECT_EQ(peers(16, 2), "3 14 5 0 7 2 9 4 11 6 13 8 15 10 1 12");
  EXPECT_EQ(peers(16, 3), "11 6 13 8 15 10 1 12 3 14 5 0 7 2 9 4");
}

TEST(Bine, TreeEdges) {
  EXPECT_EQ(edges(6, halving), "0>3 ; 0>5 3>4 ; 0>1 3>2");
  EXPECT_EQ(edges(6, doubling), "0>1 ; 0>5 1>2 ; 0>3 1>4");
  EXPECT_EQ(edges(7, halving), "0>3 ; 0>5 3>4 ; 0>1 3>2 ; 0>6");
  EXPECT_EQ(edges(8, halving), "0>3 ; 0>7 3>4 ; 0>1 3>2 4>5 7>6");
  EXPECT_EQ(edges(8, halving, 3), "3>6 ; 3>2 6>7 ; 3>4 6>5 7>0 2>1");
  EXPECT_EQ(edges(8, doubling), "0>1 ; 0>7 1>2 ; 0>3 1>6 2>5 7>4");
  EXPECT_EQ(edges(12, halving), "0>7 ; 0>3 7>4 ; 0>11 7>8 ; 0>1 3>2 4>5 7>6 8>9 11>10");
  EXPECT_EQ(edges(12, doubling), "0>1 ; 0>11 1>2 ; 0>3 1>10 2>5 11>8 ; 0>7 1>6 2>9 11>4");
  EXPECT_EQ(edges(16, halving),
            "0>11 ; 0>3 11>8 ; 0>15 3>4 8>7 11>12 ; 0>1 3>2 4>5 7>6 8>9 11>10 12>13 15>14");
  EXPECT_EQ(edges(16, doubling),
            "0>1 ; 0>15 1>2 ; 0>3 1>14 2>5 15>12 ; 0>11 1>6 2>13 3>8 5>10 12>7 14>9 15>4");
}

TEST(Bine, ReduceScatterBlocks) {
  EXPECT_EQ(sends(6, doubling, 0), "1:1,4 5:2,5 3:3");
  EXPECT_EQ(sends(6, doubling, 1), "0:0,3 2:2,5 4:4");
  EXPECT_EQ(sends(6, halving, 0), "3:2,3 5:4,5 1:1");
  EXPECT_EQ(sends(6, halving, 1), "4:4,5 2:2,3 0:0");
  EXPECT_EQ(sends(8, doubling, 0), "1:1,2,5,6 7:4,7 3:3");
  EXPECT_EQ(sends(8, doubling, 1), "0:0,3,4,7 2:2,5 6:6");
  EXPECT_EQ(sends(8, halving, 0), "3:2,3,4,5 7:6,7 1:1");
  EXPECT_EQ(sends(8, halving, 1), "6:4,5,6,7 2:2,3 0:0");
  EXPECT_EQ(sends(12, doubling, 0), "1:1,2,5,6,9,10 11:4,11 3:3,8 7:7");
  EXPECT_EQ(sends(12, doubling, 1), "0:0,3,4,7,8,11 2:2,9 10:5,10 6:6");
  EXPECT_EQ(sends(12, halving, 0), "7:6,7,8,9 3:2,3,4,5 11:10,11 1:1");
  EXPECT_EQ(sends(12, halving, 1), "6:4,5,6,7 10:8,9,10,11 2:2,3 0:0");
  EXPECT_EQ(sends(16, doubling, 0), "1:1,2,5,6,9,10,13,14 15:4,7,12,15 3:3,8 11:11");
  EXPECT_EQ(sends(16, doubling, 1), "0:0,3,4,7,8,11,12,15 2:2,5,10,13 14:9,14 6:6");
  EXPECT_EQ(sends(16, halving, 0), "11:6,7,8,9,10,11,12,13 3:2,3,4,5 15:14,15 1:1");
  EXPECT_EQ(sends(16, halving, 1), "6:4,5,6,7,8,9,10,11 14:12,13,14,15 2:2,3 0:0");
}

TEST(Bine, AlltoallItemsPerStep) {
  const auto items = [](int size) {
    const auto schedules = schedules_of({Collective::alltoall, size, size}, "ref/bine");
    std::vector<Count> counts;
    for (const Step& step : schedules[0].steps) {
      if (step.operations[0].is_outgoing()) counts.push_back(step.operations[0].count);
    }
    return counts;
  };
  EXPECT_THAT(items(6), ElementsAre(2, 2, 3));
  EXPECT_THAT(items(8), ElementsAre(4, 4, 4));
  EXPECT_THAT(items(12), ElementsAre(6, 4, 4, 6));
}

TEST(Bine, TheSmallAllreduceRoundsDifferentlyOnDifferentRanks) {
  constexpr float big = 1 << 24;
  std::vector<float> values{big, 0, 1, 0, 1, 0, 0, 0};
  const std::vector<Schedule> schedules =
      schedules_of({.ranks = 8, .count = 1}, "ref/bine_latency");
  for (int step = 0; step < 3; ++step) {
    const std::vector<float> before = values;
    for (int r = 0; r < 8; ++r) values[r] += before[schedules[r].steps[step].operations[0].peer];
  }
  for (float& value : values) value -= big;
  EXPECT_THAT(values, ElementsAre(2, 0, 0, 2, 2, 0, 0, 2));
}

TEST(Bine, TrafficBetweenGroupsAgainstRabenseifner) {
  const auto traffic = [](const char* name, int group) {
    const std::vector<Schedule> schedules = schedules_of({.ranks = 1024, .count = 1024}, name);
    Count crossing = 0;
    for (int rank = 0; rank < 1024; ++rank) {
      for (const Step& step : schedules[rank].steps) {
        for (const Operation& op : step.operations) {
          if (op.is_outgoing() && op.peer / group != rank / group) crossing += op.count;
        }
      }
    }
    return static_cast<double>(crossing);
  };
  EXPECT_NEAR(traffic("ref/bine_bandwidth", 31) / traffic("ref/rabenseifner", 31), 0.758, 0.0005);
  EXPECT_NEAR(traffic("ref/bine_bandwidth", 16) / traffic("ref/rabenseifner", 16), 1.952, 0.0005);
}

TEST(Bine, TheTorusUsesEveryPortInItsFirstStep) {
  const auto schedules = schedules_of({.ranks = 64, .count = 6 * 64}, "ref/bine_torus:shape=4x4x4");
  std::set<int> neighbours;
  for (const Operation& op : schedules[0].steps[0].operations) neighbours.insert(op.peer);
  EXPECT_THAT(neighbours, ElementsAre(1, 3, 4, 12, 16, 48));
}

}  // namespace
}  // namespace collscope
