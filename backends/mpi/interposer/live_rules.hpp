// The rules that the preload library carries out in this process.
#pragma once

#include <atomic>

#include "formats/rules/decision_table.hpp"

namespace collscope::interposer {

/// A rule of the preload layer.
struct LiveRule {
  rules::Rule rule;
  bool has_same_bits = true;
  bool uses_shared_memory = false;
  /// The component of Open MPI that the rule hands its calls to; empty for one of our algorithms.
  std::string component{};
  /// Calls on this rank; see CallTally.
  std::atomic<Count> replaced{};
};

}  // namespace collscope::interposer
