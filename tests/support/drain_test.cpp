#include "support/drain.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <thread>

#include "support.hpp"

namespace collscope::support {
namespace {

using namespace std::chrono_literals;

class Drain : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(pipe(ends_.data()), 0);
    stream_ = fdopen(ends_[1], "w");
    std::fputs("cause", stream_);
  }
  void TearDown() override {
    std::fclose(stream_);
    close(ends_[0]);
  }
  int unread_bytes() const {
    int bytes = -1;
    ioctl(ends_[0], FIONREAD, &bytes);
    return bytes;
  }

  std::array<int, 2> ends_{};
  std::FILE* stream_ = nullptr;
};

TEST_F(Drain, ReturnsOnlyWhenASlowReaderHasTheWholeMessage) {
  std::string received;
  std::thread reader([&] {
    for (char letter = 0; received.size() < 5; received += letter) {
      std::this_thread::sleep_for(5ms);
      if (read(ends_[0], &letter, 1) != 1) return;
    }
  });
  drain(stream_, 1h);
  EXPECT_EQ(unread_bytes(), 0);
  reader.join();
  EXPECT_EQ(received, "cause");
}

TEST_F(Drain, GivesUpOnAPipeThatNobodyReads) {
  drain(stream_, 5ms);
  EXPECT_EQ(unread_bytes(), 5);
}

}  // namespace
}  // namespace collscope::support
