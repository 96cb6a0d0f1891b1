#include "model/skew.hpp"

#include <set>

#include "support.hpp"

namespace collscope {
namespace {

std::vector<std::int64_t> delays(const std::string& text) {
  const Skew skew = parse_skew(to_string(parse_skew(text)));
  return {skew.delay_of(0, 4), skew.delay_of(1, 4), skew.delay_of(2, 4), skew.delay_of(3, 4)};
}

TEST(Skew, PatternsSurviveBeingWrittenOut) {
  EXPECT_THAT(delays("none"), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(delays("1,3:50us"), ElementsAre(0, 50'000, 0, 50'000));
  EXPECT_THAT(delays("linear: 300 ns"), ElementsAre(0, 100, 200, 300));
  const std::vector<std::int64_t> random = delays("1ms");
  EXPECT_EQ(random, delays("random:1000us"));
  EXPECT_EQ(std::set(random.begin(), random.end()).size(), 4);
  EXPECT_THAT(random, testing::Each(testing::Lt(1'000'000)));
}

TEST(Skew, MistakesAreNamed) {
  EXPECT_THAT(rejection([] { parse_skew("lineer:1ms"); }), HasSubstr("linear"));
  EXPECT_THAT(rejection([] { parse_skew("1:50"); }), HasSubstr("unit"));
  EXPECT_THAT(rejection([] { parse_skew("1:50s"); }), HasSubstr("at most 10 s"));
}

}  // namespace
}  // namespace collscope
