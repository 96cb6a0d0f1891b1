#include <collscope/patterns/circulant.hpp>

#include "schedule/verify/verify_algorithm.hpp"
#include "support.hpp"

namespace collscope {
namespace {

// These are the values in Träff's paper.
TEST(Circulant, SeventeenRanksReceiveThePublishedBlocks) {
  EXPECT_EQ(circulant_skips(17), (std::vector{1, 2, 3, 5, 9, 17}));
  EXPECT_EQ(circulant_receives(17, 1), (std::vector{0, -4, -2, -3, -1}));
  EXPECT_EQ(circulant_receives(17, 3), (std::vector{-4, -5, 2, -2, -1}));
  EXPECT_EQ(circulant_receives(17, 6), (std::vector{-2, -3, -4, 0, -1}));
  EXPECT_EQ(circulant_receives(17, 16), (std::vector{-5, -2, -3, -1, 1}));
}

TEST(Circulant, ABcastSendsAndReceivesAtMostOnceInAStep) {
  const ChosenAlgorithm chosen = choose_algorithm(Collective::bcast, "ref/circulant");
  for (const Schedule& schedule : build_all_ranks(chosen, long_trial(chosen, 23))) {
    for (const Step& step : schedule.steps) {
      const auto sends = std::ranges::count_if(step.operations, &Operation::is_outgoing);
      EXPECT_LE(sends, 1);
      EXPECT_LE(std::ssize(step.operations) - sends, 1);
    }
  }
}

}  // namespace
}  // namespace collscope
