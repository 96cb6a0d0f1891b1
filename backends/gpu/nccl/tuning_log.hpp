// What NCCL logs with NCCL_DEBUG_SUBSYS=TUNING. Only rank 0 of a communicator writes it.
#pragma once

#include <map>
#include <set>

#include "model/nccl_names.hpp"
#include "support/files.hpp"

namespace collscope::gpu {

/// The algorithms and protocols to which a new communicator's table gives some bandwidth.
using UsableChoices = std::map<Collective, std::set<NcclChoice>>;
UsableChoices parse_tuning_table(const std::string& text);

/// The last call's, as `nccl/ring+ll:channels=4` or `nccl/symmetric+agxll_r`; empty if none.
std::string parse_logged_choice(const std::string& text);

class TuningLog {
 public:
  /// Sends this process's log here. It must be made before NCCL's first call.
  TuningLog();
  /// Passes it all on to standard error, if the user had asked for a log.
  ~TuningLog();
  TuningLog(const TuningLog&) = delete;
  TuningLog& operator=(const TuningLog&) = delete;

  /// What was logged since the last call.
  std::string take();

 private:
  support::MemoryFile file_;
  std::int64_t taken_bytes_ = 0;
  bool is_wanted_by_user_;
};

}  // namespace collscope::gpu
