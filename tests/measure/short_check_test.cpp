#include "measure/short_check.hpp"

#include "measure/host_pattern.hpp"
#include "support.hpp"

namespace collscope::measure {
namespace {

// Leaves what a right call would, by the general code.
void write_result(const Workspace& workspace, const Expectation& expected) {
  for (const ExpectedRange& part : expected.outputs) {
    write_pattern(workspace.start_of(part.range), workspace.view_of(part, expected.turn));
  }
}

void expect_agreement(const Call& call, int rank, bool loses_input) {
  const Workspace workspace(call, rank, 0);
  Expectation expected = workspace.expect(ExactData(call, 1, true));
  workspace.arm(expected);
  ShortCheck check(workspace, expected, loses_input);
  const Range& last = expected.outputs.back().range;
  std::byte& last_byte = workspace.start_of(last)[last.count * size_bytes(call.datatype) - 1];
  for (int turn = 0; turn < 2 * PatternView::stamp_count; ++turn) {
    ASSERT_EQ(find_pattern_mismatch(workspace.start_of(expected.input.range),
                                    workspace.view_of(expected.input, expected.turn)),
              std::nullopt);
    ASSERT_FALSE(check.is_result_right()) << "the call was skipped in turn " << turn;
    write_result(workspace, expected);
    last_byte ^= std::byte{1};
    ASSERT_FALSE(check.is_result_right());
    last_byte ^= std::byte{1};
    ASSERT_TRUE(check.is_result_right());
    ++expected.turn.stamps;
    check.next_turn();
  }
}

TEST(ShortCheck, AgreesWithTheGeneralCheckAndFindsSkippedCallsAndFlippedBits) {
  using enum Collective;
  for (const Collective collective :
       {allreduce, allgather, alltoall, bcast, reduce_scatter, scan}) {
    for (const Datatype datatype : {Datatype::uint8, Datatype::float16, Datatype::float64}) {
      for (const Count count : {3, 510}) {
        SCOPED_TRACE(testing::Message() << name_of(collective) << ' ' << count);
        expect_agreement(
            {.collective = collective, .ranks = 3, .datatype = datatype, .count = count}, 1, false);
      }
    }
  }
}

TEST(ShortCheck, RestoresAnInputThatTheCallConsumes) {
  expect_agreement({.ranks = 3, .in_place = true, .count = 1000}, 2, true);
}

}  // namespace
}  // namespace collscope::measure
