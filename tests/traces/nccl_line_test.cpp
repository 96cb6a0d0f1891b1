#include "formats/traces/nccl_line.hpp"

#include "support.hpp"

namespace collscope::traces {
namespace {

constexpr std::string_view logged_call =
    "gpu1:812:840 [3] NCCL INFO AllGather: opCount 1f sendbuff 0xa recvbuff 0xa count 1024 "
    "datatype 9 op 0 root 2 comm 0x55 [nranks=8] stream 0x7";

TEST(NcclLine, ACallIsReadBehindAnyPrefix) {
  const std::string line = "[rank3]:" + std::string(logged_call);
  const NcclLine parsed = parse_nccl_line(line);
  ASSERT_EQ(parsed.calls.size(), 1);
  const NcclCallLine& call = parsed.calls[0];
  EXPECT_EQ(std::tie(call.origin.host, call.origin.pid, call.origin.device),
            std::tuple("gpu1", "812", 3));
  EXPECT_EQ(std::tie(call.operation, call.comm, call.count, call.datatype, call.root, call.ranks),
            std::tuple("AllGather", "0x55", 1024, 9, 2, 8));
  EXPECT_TRUE(call.in_place);
}

TEST(NcclLine, ATornCallIsSeenButNotRead) {
  const std::string line =
      std::string(logged_call.substr(0, logged_call.find("datatype"))) + std::string(logged_call);
  EXPECT_EQ(parse_nccl_line(line).calls.size(), 1);
  EXPECT_EQ(nccl_calls_seen(line), 2);
}

TEST(NcclLine, ACallWithoutAnOriginDoesNotTakeAnEarlierOne) {
  const std::string line =
      "gpu2:9:9 [0] torn " + std::string(logged_call.substr(logged_call.find("NCCL")));
  const NcclLine parsed = parse_nccl_line(line);
  ASSERT_EQ(parsed.calls.size(), 1);
  EXPECT_EQ(parsed.calls[0].origin.host, "");
}

TEST(NcclLine, TheStartOfACommunicatorGivesItsSizeAndDevice) {
  const NcclLine parsed = parse_nccl_line(
      "gpu1:812:840 [0] NCCL INFO ncclCommInitRank comm 0x55 rank 0 nranks 8 cudaDev 5 busId 1");
  ASSERT_EQ(parsed.inits.size(), 1);
  const NcclInitLine& init = parsed.inits[0];
  EXPECT_EQ(std::tie(init.origin.pid, init.comm, init.ranks, init.device),
            std::tuple("812", "0x55", 8, 5));
}

}  // namespace
}  // namespace collscope::traces
