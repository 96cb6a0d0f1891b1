#include "tune/tuning_round.hpp"

#include <gtest/gtest.h>

namespace collscope::tune {
namespace {

TEST(TuningRound, KeepsTheNumbersOfStoredRuns) {
  int number = 7;
  for (const TuningSubject subject : {TuningSubject::algorithms, TuningSubject::settings}) {
    for (const TuningStage stage : {TuningStage::search, TuningStage::confirmation}) {
      EXPECT_EQ((TuningRound{subject, stage, 7}.stored_number()), number);
      const TuningRound read = TuningRound::from_stored(number).value();
      EXPECT_TRUE(read.subject == subject && read.stage == stage && read.index == 7) << number;
      number += 1000;
    }
  }
  EXPECT_FALSE(TuningRound::from_stored(-1));
  EXPECT_FALSE(TuningRound::from_stored(4000));
}

}  // namespace
}  // namespace collscope::tune
