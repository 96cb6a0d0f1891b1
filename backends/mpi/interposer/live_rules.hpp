// The rules that the preload library carries out in this process.
#pragma once

#include <atomic>
#include <deque>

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

/// Takes the table's rules of the preload layer. Throws InputError for an algorithm that this
/// collscope lacks.
void adopt_rules(std::deque<LiveRule>& rules, const rules::DecisionTable& table);

}  // namespace collscope::interposer
