// Ends a job in which only some ranks have the preload library.
#pragma once

#include <future>
#include <thread>

namespace collscope::interposer {

/// The ranks' first exchange needs all of them, and a rank without the library never joins it. MPI
/// has no way to ask, so this aborts the job with a message unless it is destroyed in time.
class StartWatchdog {
 public:
  StartWatchdog();
  ~StartWatchdog();
  StartWatchdog(const StartWatchdog&) = delete;
  StartWatchdog& operator=(const StartWatchdog&) = delete;

 private:
  std::promise<void> has_met_all_;
  std::thread thread_;
};

}  // namespace collscope::interposer
