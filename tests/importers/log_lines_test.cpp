#include "formats/importers/log_lines.hpp"

#include "formats/importers/counters.hpp"
#include "formats/importers/log_prefix.hpp"
#include "support.hpp"

namespace collscope::importers {
namespace {

std::vector<std::string> plain_lines(std::string_view log) {
  std::vector<std::string> lines;
  for (LogLines line({log}); line.next();) lines.push_back(joined(words_of(line.text())));
  return lines;
}

TEST(LogLines, ColoursAndMarkdownAreRemoved) {
  EXPECT_THAT(plain_lines("\x1b[1;32m8\x1b[0m 1.5\n| **16** |&nbsp;2.5 |\n\n\\# Size"),
              ElementsAre("8 1.5", "16 2.5", "", "# Size"));
}

TEST(LogLines, AMessageOfNcclIsTakenOutOfItsLine) {
  LogLines line({"0: gpu1:5:5 [0] init.cc:9 NCCL WARN no device\n", 7});
  ASSERT_TRUE(line.next());
  EXPECT_EQ(line.number(), 7);
  EXPECT_EQ(line.text(), "");
  EXPECT_EQ(line.nccl_message(), "no device");
  EXPECT_FALSE(line.next());
}

TEST(LogLines, AKnownHostIsSeparatedFromTheNumberThatItTouches) {
  const std::string torn = "  8  2  1.257gpu:5:5 [0] NCCL INFO b\n";
  EXPECT_THAT(plain_lines("7gpu:5:5 [0] NCCL INFO a\n" + torn), ElementsAre("", "8 2 1.25"));
  EXPECT_THAT(plain_lines(torn), ElementsAre("8 2 1.257"));
}

TEST(LogPrefix, APrefixMatchesByItsShape) {
  EXPECT_EQ(after_prefix("[1,12]<stderr>: 8 1.5", "[1,0]<stdout>:"), " 8 1.5");
  EXPECT_EQ(after_prefix("8 1.5", "[1,0]<stdout>:"), std::nullopt);
  EXPECT_EQ(after_prefix("node: 8 1.5", "0:"), std::nullopt);
}

TEST(LogPrefix, InterleavedWritersAreSortedOutWithTheirLineNumbers) {
  const auto header_prefix = [](std::string_view line) {
    return contains(line, "# Size") ? std::optional(line.substr(0, line.find('#'))) : std::nullopt;
  };
  std::vector<std::string> parts;
  for (const LogStream& stream :
       streams_of("a: # Size\nb: # Size\nb: 8 2.5\na: 8 1.5\n", header_prefix)) {
    for (const LogPart& part : stream.parts)
      parts.push_back(stream.name + std::to_string(part.first_line) + " " + std::string(part.text));
  }
  EXPECT_THAT(parts, ElementsAre("a:1 a: # Size\n", "a:4 a: 8 1.5\n", "b:2 b: # Size\nb: 8 2.5\n"));
}

TEST(Counters, RepetitionsLookAlikeAndSetupsDoNot) {
  EXPECT_EQ(without_counters("iteration 3 of 5"), without_counters("iteration 4 of 5"));
  EXPECT_EQ(path_without_counters("ring/run_12"), path_without_counters("ring/run_13"));
  EXPECT_NE(path_without_counters("np64/run_1"), path_without_counters("np32/run_1"));
}

}  // namespace
}  // namespace collscope::importers
