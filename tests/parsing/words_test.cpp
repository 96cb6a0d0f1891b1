#include "formats/parsing/words.hpp"

#include "support.hpp"

namespace collscope {
namespace {

TEST(Words, AreSplitAtAnyRunOfBlanks) {
  EXPECT_THAT(words_of(" \t8   1.5\tN/A "), ElementsAre("8", "1.5", "N/A"));
  EXPECT_THAT(words_of("  "), ElementsAre());
  EXPECT_EQ(word_after(words_from("0: # nGpus 4 warmup", "#"), "nGpus"), "4");
}

TEST(Words, ANumberMustBeTheWholeWord) {
  EXPECT_EQ(amount_in("1.5e3"), 1500);
  for (const char* word : {"1,5", "1.5x", "-1", "nan", "inf", ""})
    EXPECT_EQ(amount_in(word), std::nullopt) << word;
  EXPECT_EQ(count_in("1.5"), std::nullopt);
  EXPECT_EQ(integer_in("8", 8), 8);
  EXPECT_EQ(integer_in("9", 8), -1);
}

TEST(Words, APrintedNumberIsKnownToHalfItsLastDigit) {
  EXPECT_DOUBLE_EQ(printed_in("12.34").value_or(Printed{}).error, 0.005);
  EXPECT_DOUBLE_EQ(printed_in("1.2e+03").value_or(Printed{}).error, 50);
}

TEST(Words, RowsOfTimesLookLikeDataAndProseDoesNot) {
  for (const char* row : {"8 1.25", "8 1,25", "[1,0]<stdout>:4 1.25", "8 1.25 1000 Pass"})
    EXPECT_TRUE(looks_like_data(row)) << row;
  for (const char* text : {"Open MPI 4.1", "rank 3 of 8", ""})
    EXPECT_FALSE(looks_like_data(text)) << text;
}

}  // namespace
}  // namespace collscope
