#include "support/drain.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include <thread>

namespace collscope::support {

void drain(std::FILE* stream, std::chrono::milliseconds limit) {
  std::fflush(stream);
  const int descriptor = fileno(stream);
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  int unread_bytes = 0;
  while (ioctl(descriptor, FIONREAD, &unread_bytes) == 0 && unread_bytes > 0 &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace collscope::support
