// Keeps two jobs from measuring the same part of a run.
#pragma once

#include <memory>

#include "results/run_directory.hpp"
#include "site/site.hpp"

namespace collscope {

/// The right to measure one allocation's cases. The kernel takes it back when its holder ends,
/// however that happens, and once the keeper has ended the holder's launch.
class RunLock {
 public:
  RunLock(const RunDirectory& run, JobShape allocation);

  /// Who has it instead; empty if this process does.
  const std::string& rival() const { return rival_; }

 private:
  std::unique_ptr<File> lock_;
  std::string rival_;
};

}  // namespace collscope
