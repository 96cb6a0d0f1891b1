#include "schedule/overlap.hpp"

#include <gtest/gtest.h>

namespace collscope {
namespace {

using Kind = Operation::Kind;

Operation transfer_of(Kind kind, Count offset, int peer = 1) {
  const Address place{Buffer::output, offset};
  return {.kind = kind, .peer = peer, .count = 8, .to = place, .from = place};
}

// `+` starts the next transfer, a digit waits for that one, and `|` ends a step.
std::string events_of(const std::vector<std::vector<Operation>>& steps) {
  Schedule schedule;
  for (const std::vector<Operation>& operations : steps) schedule.steps.push_back({operations});
  std::string text;
  for (const OverlappedStep& step : overlap(schedule)) {
    for (const TransferEvent& event : step.events)
      text += event.start ? "+" : std::to_string(event.awaited);
    text += "|";
  }
  return text;
}

TEST(Overlap, TheNextPieceIsReceivedWhileThisOneIsReduced) {
  EXPECT_EQ(events_of({{transfer_of(Kind::recv_reduce, 0)},
                       {transfer_of(Kind::recv_reduce, 8)},
                       {transfer_of(Kind::recv_reduce, 16)}}),
            "++0|+1|2||");
}

TEST(Overlap, ATransferWaitsOnlyForWhatSharesItsMemory) {
  EXPECT_EQ(events_of({{transfer_of(Kind::recv, 0)}, {transfer_of(Kind::send, 4)}}), "+|0+|1|");
  EXPECT_EQ(events_of({{transfer_of(Kind::send, 0)}, {transfer_of(Kind::recv, 4)}}), "+|0+|1|");
  EXPECT_EQ(events_of({{transfer_of(Kind::send, 0)}, {transfer_of(Kind::send, 4)}}), "++||01|");
}

TEST(Overlap, NoMessageOvertakesAnotherToTheSamePeer) {
  const auto with_peer = [](int peer) {
    return events_of({{transfer_of(Kind::recv, 0)},
                      {transfer_of(Kind::send, 0), transfer_of(Kind::send, 8, peer)}});
  };
  EXPECT_EQ(with_peer(1), "+|0++|12|");
  EXPECT_EQ(with_peer(2), "++|0+|12|");
}

TEST(Overlap, ASignalKeepsItsPlace) {
  EXPECT_EQ(events_of({{{.kind = Kind::await, .peer = 1}}, {{.kind = Kind::signal, .peer = 2}}}),
            "+0|+1||");
}

}  // namespace
}  // namespace collscope
