#include "support/account.hpp"

#include <gmock/gmock.h>

namespace collscope::support {
namespace {

using testing::ElementsAre;

TEST(Account, ReportsWhatAReaderSaidNothingOf) {
  Account account("row");
  account.see(10);
  account.use(6);
  account.leave_out("cut short", "a.txt:7");
  account.leave_out("cut short", "a.txt:9");
  EXPECT_THAT(account.lines(),
              ElementsAre("used 6 of 10 rows", "left out 2 rows: cut short (first at a.txt:7)",
                          "left out 2 rows: not understood"));
}

TEST(Account, OneFilesSurplusDoesNotHideAnothersLoss) {
  Account generous("event");
  generous.use(3);
  Account lossy("event");
  lossy.see(2);
  Account both("event");
  both.merge(generous);
  both.merge(lossy);
  EXPECT_THAT(both.lines(), ElementsAre("used 3 of 5 events", "left out 2 events: not understood"));
}

TEST(Account, CountsEveryOmissionAmongVeryManyReasons) {
  Account account("row");
  for (int i = 0; i < 1000; ++i) account.leave_out(std::to_string(i));
  EXPECT_EQ(account.left_out(), 1000);
  EXPECT_LT(account.lines().size(), 50U);
}

}  // namespace
}  // namespace collscope::support
