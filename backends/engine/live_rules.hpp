// The rules that the preload library carries out in this process, and what became of their calls.
#pragma once

#include <deque>

#include "engine/world.hpp"
#include "rules/decision_table.hpp"

namespace collscope {

/// A rule of the preload layer, and what became of its calls on this rank.
struct LiveRule {
  Rule rule;
  bool has_same_bits = true;
  std::atomic<Count> replaced{};
  std::atomic<Count> passed{};
};

/// What all shadows of a process share.
struct Replacer {
  AppWorld& world;
  std::deque<LiveRule> rules{};
  bool any_bits = false;
  bool counts_calls = false;
  /// With threads, two communicators may be set up at once.
  bool has_threads = false;
  std::atomic<int> shadows_set_up{};
  /// MPI frees the last attributes when it can no longer be called.
  bool has_ended = false;
};

/// Takes the table's rules of the preload layer. Throws InputError for an algorithm that this
/// collscope lacks.
void adopt_rules(std::deque<LiveRule>& rules, const DecisionTable& table);

/// Collective. What was replaced, on the rank with most calls; rank 0 prints it.
void report_replacements(Replacer& replacer);

}  // namespace collscope
