#include "formats/parsing/nccl_origin.hpp"

#include "support.hpp"

namespace collscope {
namespace {

TEST(NcclOrigin, IsFoundBehindAnyPrefixAndBeforeASourceLocation) {
  for (const char* text : {"gpu-7.x:812:840 [3]", "[1,0]<stdout>:gpu-7.x:812:840 [3] init.cc:9",
                           "a:1:1 [0] NCCL INFO one gpu-7.x:812:840\u00a0[3]"}) {
    const NcclOrigin origin = last_nccl_origin(text);
    EXPECT_EQ(std::tie(origin.host, origin.pid, origin.device), std::tuple("gpu-7.x", "812", 3))
        << text;
  }
}

TEST(NcclOrigin, ATornOneGivesOnlyWhatIsWhole) {
  const NcclOrigin torn = last_nccl_origin("12:840 [3]");
  EXPECT_EQ(std::tie(torn.word, torn.host, torn.pid, torn.device), std::tuple("12:840", "", "", 3));
  EXPECT_EQ(last_nccl_origin("gpu:812:840").device, -1);
}

}  // namespace
}  // namespace collscope
