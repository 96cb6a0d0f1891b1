#include "tune/prediction.hpp"

#include <cmath>

#include "formats/rules/decisions.hpp"
#include "support.hpp"
#include "tune/confirm.hpp"
#include "tune/shape_blocks.hpp"
#include "tune/used_sizes.hpp"

namespace collscope::tune {
namespace {

using GainAt = std::function<double(Count bytes)>;

// The default takes 1 us at every size.
SearchSpace measured(int ranks, int nodes, const std::string& algorithm, const GainAt& gain_at) {
  const rules::Layer layer =
      algorithm.starts_with("mpi/") ? rules::Layer::library : rules::Layer::preload;
  SearchSpace space{
      {Collective::allreduce, ranks, nodes}, {{default_algorithm}, {algorithm, layer}}, {}, 4};
  for (Count bytes = 8; bytes <= 2 << 20; bytes *= 8)
    space.points.push_back(
        {bytes, false, {{true, {{1, 1000}}}, {true, {{1, 1000 / gain_at(bytes)}}}}});
  return space;
}

SearchSpace measured(int ranks, int nodes, double gain, const std::string& algorithm = "shm/auto") {
  return measured(ranks, nodes, algorithm, [=](Count /*bytes*/) { return gain; });
}

// The table passes through its file, which rejects rules that overlap.
rules::DecisionTable tuned(const std::vector<SearchSpace>& spaces, bool extrapolate = false) {
  rules::DecisionTable table{.name = "", .created = "", .library = ""};
  table.rules = unconfirmed_rules(spaces, 0.03);
  const auto predicted = predict_rules(spaces, table.rules, {.extrapolate = extrapolate});
  widen_sizes(table.rules, spaces, 0.03);
  table.rules.insert(table.rules.end(), predicted.begin(), predicted.end());
  return rules::parse_decision_table(to_json(table));
}

std::string answer(const rules::DecisionTable& table, int ranks, int nodes, Count bytes = 4096) {
  const auto [rule, basis] =
      rules::decide(table, {Collective::allreduce, ranks, nodes}, bytes, true);
  return rule == nullptr ? "default" : rules::basis_names.at(static_cast<std::size_t>(basis));
}

TEST(Prediction, CoversTheCountsBetweenMeasuredOnesAndNoOthers) {
  const auto table = tuned({measured(4, 1, 2), measured(16, 1, 2)});
  for (int ranks = 2; ranks <= 33; ++ranks) {
    const char* expected = ranks == 4 || ranks == 16 ? "measured"
                           : 4 < ranks && ranks < 16 ? "predicted"
                                                     : "default";
    EXPECT_EQ(answer(table, ranks, 1), expected) << ranks;
  }
  EXPECT_EQ(answer(table, 6, 2), "default");
  EXPECT_EQ(answer(table, 6, 1, 4 << 20), "default");
}

TEST(Prediction, ExtrapolatesOnlyIfAskedAndByLessThanTwice) {
  const auto table = tuned({measured(4, 1, 2), measured(8, 1, 2)}, true);
  EXPECT_EQ(answer(table, 15, 1), "predicted");
  EXPECT_EQ(answer(table, 16, 1), "default");
  EXPECT_EQ(answer(tuned({measured(4, 1, 3), measured(8, 1, 1.3)}, true), 15, 1), "default");
}

TEST(Prediction, NeedsTwoShapesThatAreAlike) {
  EXPECT_EQ(tuned({measured(4, 1, 2)}).rules.size(), 1U);
  EXPECT_EQ(tuned({measured(4, 1, 2), measured(16, 4, 2)}).rules.size(), 2U);
}

TEST(Prediction, NeedsARuleAtOneNeighbour) {
  const std::vector spaces{measured(4, 1, 2), measured(16, 1, 2)};
  EXPECT_TRUE(predict_rules(spaces, {}, {}).empty());
  EXPECT_FALSE(predict_rules(spaces, unconfirmed_rules({spaces[1]}, 0.03), {}).empty());
}

TEST(Prediction, FollowsFullNodesDownToTheFirstJobThatNeedsTwo) {
  const auto table = tuned({measured(4, 1, 2), measured(8, 2, 2), measured(16, 4, 2)});
  EXPECT_EQ(answer(table, 6, 2), "predicted");
  EXPECT_EQ(answer(table, 12, 3), "predicted");
  EXPECT_EQ(answer(table, 12, 4), "predicted");
  EXPECT_EQ(answer(table, 6, 1), "default");
  EXPECT_EQ(answer(table, 12, 12), "default");
}

TEST(Prediction, GivesEachShapeOfAGridOneRule) {
  for (const char* algorithm : {"shm/auto", "mpi/recursive_doubling"}) {
    std::vector<SearchSpace> spaces;
    for (const int nodes : {1, 2, 5, 16}) {
      for (const int per_node : {2, 3, 12})
        spaces.push_back(measured(nodes * per_node, nodes, 4, algorithm));
    }
    const auto table = tuned(spaces);
    EXPECT_NE(answer(table, 8 * 12, 8), "default");
    for (const rules::Rule& a : table.rules) {
      // MPI's files do not count nodes, so no rank count may have two of the library's rules.
      const auto shares_ranks = [&](const rules::Rule& b) {
        return b.series != a.series && b.covers_ranks(a.series.ranks);
      };
      EXPECT_FALSE(a.prediction && a.layer == rules::Layer::library &&
                   std::ranges::any_of(table.rules, shares_ranks));
    }
  }
}

TEST(Prediction, KeepsTheDefaultBetweenAGainAndALoss) {
  EXPECT_EQ(answer(tuned({measured(4, 1, 1.5), measured(8, 1, 0.8)}), 6, 1), "default");
}

TEST(Prediction, KeepsOnlyGainsAboveTheErrorAtCountsLeftOut) {
  std::vector spaces{measured(4, 1, 1.3), measured(8, 1, 1.3), measured(16, 1, 1.3),
                     measured(32, 1, 1.3)};
  EXPECT_EQ(answer(tuned(spaces), 24, 1), "predicted");
  spaces[1] = measured(8, 1, 0.7);
  EXPECT_EQ(answer(tuned(spaces), 24, 1), "default");
}

TEST(Prediction, ChargesAButterflyForItsExtraStepsOffAPowerOfTwo) {
  const char* name = "ref/recursive_doubling";
  const auto table = tuned({measured(4, 4, 1.2, name), measured(16, 16, 1.2, name)});
  EXPECT_EQ(answer(table, 8, 8), "predicted");
  EXPECT_EQ(answer(table, 6, 6), "default");
}

TEST(Prediction, AvoidsSizesAtWhichTheLibraryFallsBack) {
  const auto table = tuned({measured(64, 1, 9, "mpi/ring"), measured(128, 1, 9, "mpi/ring")});
  EXPECT_EQ(answer(table, 100, 1, 512), "default");
  EXPECT_EQ(answer(table, 100, 1, 4096), "predicted");
}

TEST(Prediction, WidensARuleOfOneSizeWhileItsGainLasts) {
  const auto table =
      tuned({measured(4, 1, "shm/auto", [](Count bytes) { return bytes == 4096 ? 3 : 0.9; })});
  EXPECT_EQ(answer(table, 4, 1, 4096), "measured");
  EXPECT_EQ(answer(table, 4, 1, 3000), "predicted");
  EXPECT_EQ(answer(table, 4, 1, 6000), "predicted");
  EXPECT_EQ(answer(table, 4, 1, 20000), "default");
}

TEST(CountsToMeasure, AreTheEndsThePowersOfTwoAndSomeOddOnes) {
  std::vector<int> counts;
  for (int ranks = 2; ranks <= 100; ++ranks) counts.push_back(ranks);
  EXPECT_THAT(counts_to_measure(counts), testing::ElementsAre(2, 3, 4, 8, 13, 16, 32, 49, 64, 100));
  const std::vector<int> listed{2, 3, 5, 7, 11, 13, 17, 19, 23, 29};
  EXPECT_EQ(counts_to_measure(listed), listed);
}

TEST(UsedSizes, LeaveOutWhatTakesNoTimeAndMeasureOnlyWhatIsCalled) {
  std::vector<workload::Demand> demands{
      {{Collective::allreduce, 4},
       1,
       {{8, 500}, {16, 1}, {1000, 2}, {80000, 300}, {90000, 1}, {100000, 200}}},
      {{Collective::bcast, 4}, 1, {{64, 3}}}};
  const std::vector<workload::Demand> minor = drop_minor_sizes(demands);
  ASSERT_EQ(minor.size(), 1U);
  EXPECT_EQ(minor[0].call.collective, Collective::bcast);
  ASSERT_EQ(demands.size(), 1U);
  EXPECT_THAT(sizes_to_measure(demands[0]), testing::ElementsAre(8, 16, 80000, 100000));
}

}  // namespace
}  // namespace collscope::tune
