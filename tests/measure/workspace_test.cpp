#include "measure/workspace.hpp"

#include <cstring>

#include "support.hpp"

namespace collscope::measure {
namespace {

TEST(StridedCheck, AWriteIntoAGapIsFound) {
  const Call call{.collective = Collective::alltoall, .count = 5000, .stride = 3};
  const Workspace workspace(call, 0, 0);
  const Expectation data = workspace.expect(ExactData(call, 1));
  const Buffers buffers = workspace.buffers();
  workspace.arm(data);
  for (Count at = 0; at < 3 * call.bytes(); at += 12) {
    std::memcpy(buffers.output + at, buffers.input + at, 4);
  }
  EXPECT_EQ(workspace.find_fault(data), std::nullopt);
  std::memcpy(buffers.output, buffers.input, 3 * call.bytes());
  EXPECT_THAT(workspace.find_fault(data).value_or(""), HasSubstr("gap after output element 0"));
}

class OneRankAllreduce : public testing::Test {
 protected:
  OneRankAllreduce() { workspace.arm(data); }
  std::byte* perform() const {
    const Buffers buffers = workspace.buffers();
    std::memcpy(buffers.output, buffers.input, call.bytes());
    return buffers.output;
  }
  std::string fault() const { return workspace.find_fault(data).value_or("none"); }

  Call call{.count = 10000};
  Workspace workspace{call, 0, 16};
  Expectation data = workspace.expect(ExactData(call, 1, true));
};

TEST_F(OneRankAllreduce, UnwrittenOutputIsWrongAndTheRightOneIsNot) {
  EXPECT_THAT(fault(), AllOf(HasSubstr("output element 0"), HasSubstr("never written")));
  perform();
  EXPECT_EQ(fault(), "none");
}

TEST_F(OneRankAllreduce, OneFlippedBitIsFoundInTheLastChunk) {
  perform()[4 * 9999 + 1] ^= std::byte{1};
  EXPECT_THAT(fault(), HasSubstr("rank 0, output element 9999: expected"));
}

TEST_F(OneRankAllreduce, WritesBesideABufferAreFound) {
  perform()[-1] = std::byte{0};
  EXPECT_THAT(fault(), HasSubstr("outside the output buffer, at byte -1"));
  workspace.arm(data);
  perform();
  workspace.buffers().scratch[16] = std::byte{0};
  EXPECT_THAT(fault(), HasSubstr("outside the scratch buffer, at byte 16"));
}

TEST_F(OneRankAllreduce, AChunkLeftFromAnEarlierCallIsFound) {
  constexpr Count chunk_bytes = 4 * PatternView::longest_chunk;
  std::byte* chunk = perform() + 3 * chunk_bytes;
  const std::vector<std::byte> stale(chunk, chunk + chunk_bytes);
  while (++data.turn.stamps < PatternView::stamp_count) {
    workspace.renew_input(data, PatternPart::stamps);
    perform();
    EXPECT_EQ(fault(), "none");
    std::ranges::copy(stale, chunk);
    EXPECT_THAT(workspace.find_wrong_element(data, PatternPart::stamps).value_or(""),
                HasSubstr("element 3072:"));
  }
}

TEST_F(OneRankAllreduce, ASkippedCallIsFoundWhenOnlyTheLeadHasChanged) {
  perform();
  ++data.turn.leads;
  workspace.renew_input(data, PatternPart::leads);
  EXPECT_THAT(fault(), HasSubstr("output element 0: expected"));
  perform();
  EXPECT_EQ(fault(), "none");
}

TEST_F(OneRankAllreduce, AResultFromTheOverwrittenInputIsWrong) {
  workspace.overwrite_input();
  perform();
  EXPECT_THAT(fault(), HasSubstr("output element 0: expected"));
}

}  // namespace
}  // namespace collscope::measure
