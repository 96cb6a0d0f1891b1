#include "support/units.hpp"

#include "support.hpp"
#include "support/text.hpp"

namespace collscope::support {
namespace {

TEST(Units, ShortAndBinaryUnitsAre1024AndDecimalOnes1000) {
  for (const char* text : {"4096", "4K", "4k", "4 KiB", " 4kib ", "4096 B", "0.00390625 MiB"}) {
    EXPECT_EQ(parse_size_bytes(text), 4096) << text;
  }
  EXPECT_EQ(parse_size_bytes("4 kB"), 4000);
  EXPECT_EQ(parse_size_bytes("3GiB"), 3LL << 30);
}

TEST(Units, BadSizesNameTheirFault) {
  const auto error = [](const char* text) { return rejection([=] { parse_size_bytes(text); }); };
  EXPECT_THAT(error("4 KiBB"), HasSubstr("did you mean \"KiB\"?"));
  EXPECT_THAT(error("-8"), HasSubstr("negative"));
  EXPECT_THAT(error("1.5"), HasSubstr("whole number of bytes"));
  EXPECT_THAT(error("nan"), HasSubstr("not a size"));
  EXPECT_THAT(error("1e30"), HasSubstr("too large"));
}

TEST(Units, TimesNeedAUnit) {
  EXPECT_EQ(parse_time_ns("250 ms"), 250'000'000);
  EXPECT_EQ(parse_time_ns("2h"), 7'200'000'000'000);
  EXPECT_THAT(rejection([] { parse_time_ns("5"); }), HasSubstr("no unit"));
}

TEST(Units, SizeRangesDoubleAndRankRangesCount) {
  EXPECT_THAT(parse_values("8:4K:x8,3", size_scale), ElementsAre(8, 64, 512, 4096, 3));
  EXPECT_THAT(parse_values("1K:5K", size_scale), ElementsAre(1024, 2048, 4096));
  EXPECT_THAT(parse_values("1:3,4:8:+4", integer_scale), ElementsAre(1, 2, 3, 4, 8));
}

TEST(Units, RangesThatCannotEndAreRefused) {
  const auto error = [](const char* text) {
    return rejection([=] { parse_values(text, size_scale); });
  };
  EXPECT_THAT(error("0:64"), HasSubstr("never advances"));
  EXPECT_THAT(error("8:64:x1"), HasSubstr("never advances"));
  EXPECT_THAT(error("64:8"), HasSubstr("backwards"));
  EXPECT_THAT(error("1:1G:+1"), HasSubstr("one million"));
  EXPECT_THAT(error("1:8:2"), HasSubstr("not a range"));
}

TEST(Units, FormatsAreShortAndSizesExact) {
  EXPECT_EQ(format_size(65536), "64 KiB");
  EXPECT_EQ(format_size(1000), "1000 B");
  EXPECT_EQ(format_time(999.7), "1.00 us");
  EXPECT_EQ(format_time(200e9), "3 min 20 s");
}

TEST(Text, SuggestsTheNearestOrListsAll) {
  EXPECT_EQ(suggest("szies", {"ranks", "sizes"}), "did you mean \"sizes\"?");
  EXPECT_EQ(suggest("ring", {"default", "ref/ring"}), "did you mean \"ref/ring\"?");
  EXPECT_EQ(suggest("zebra", {"ranks", "sizes"}), "choose from ranks, sizes");
}

TEST(Text, ShellQuotingKeepsTextAsText) {
  EXPECT_EQ(shell_quote("/a/b-c"), "/a/b-c");
  EXPECT_EQ(shell_quote("it's $(x)"), "'it'\\''s $(x)'");
}

}  // namespace
}  // namespace collscope::support
