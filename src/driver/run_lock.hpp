// Keeps two jobs from measuring the same part of a run, also where the file system has no locks or
// has them only within a node.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "results/run_directory.hpp"
#include "site/site.hpp"
#include "support/files.hpp"

namespace collscope::driver {

/// The right to measure the cases of one job shape. The kernel takes it back when its holder ends,
/// however that happens, and once the reaper has ended the holder's launch. The holder also keeps
/// rewriting the lock's file, which shows it to processes that the kernel's lock does not reach.
class RunLock {
 public:
  RunLock(const results::RunDirectory& run, site::JobShape shape);
  ~RunLock();
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;

  /// Names the process that holds the lock instead, and is empty if this one does.
  const std::string& other_holder() const { return other_holder_; }

 private:
  void keep_beating(const std::string& name);

  std::unique_ptr<support::File> lock_;
  std::string other_holder_;
  std::mutex mutex_;
  std::condition_variable released_;
  bool is_released_ = false;
  std::thread heart_;
};

/// Held for a moment, while a launch by hand adds its cases to the manifest. It is a directory,
/// since making one is atomic on every file system.
class ManifestLock {
 public:
  explicit ManifestLock(const results::RunDirectory& run);
  ~ManifestLock();
  ManifestLock(const ManifestLock&) = delete;
  ManifestLock& operator=(const ManifestLock&) = delete;

 private:
  fs::path path_;
};

}  // namespace collscope::driver
