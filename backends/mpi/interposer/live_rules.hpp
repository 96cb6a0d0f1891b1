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
  /// Calls on this rank; see CallTally.
  std::atomic<Count> replaced{};
};

}  // namespace collscope::interposer
