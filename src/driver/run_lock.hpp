// Keeps two jobs from measuring the same part of a run.
#pragma once

#include <memory>

#include "results/run_directory.hpp"
#include "site/site.hpp"

namespace collscope::driver {

/// The right to measure the cases of one job shape. The kernel takes it back when its holder ends,
/// however that happens, and once the reaper has ended the holder's launch.
class RunLock {
 public:
  RunLock(const results::RunDirectory& run, site::JobShape shape);

  /// Names the process that holds the lock instead, and is empty if this one does.
  const std::string& other_holder() const { return other_holder_; }

 private:
  std::unique_ptr<support::File> lock_;
  std::string other_holder_;
};

}  // namespace collscope::driver
