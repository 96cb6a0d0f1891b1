// The rules that the preload library carries out in this process.
#pragma once

#include <atomic>

#include "formats/rules/decision_table.hpp"

namespace collscope::interposer {

/// One of MPI's collectives in one of its modes.
struct Function {
  static constexpr std::size_t count = 3 * collective_traits.size();

  Collective collective;
  Mode mode = Mode::blocking;

  static Function at(std::size_t index) {
    return {collective_traits.at(index / 3).collective, static_cast<Mode>(index % 3)};
  }
  constexpr std::size_t index() const {
    return 3 * index_of(collective) + static_cast<std::size_t>(mode);
  }
};

/// A rule of the preload layer.
struct LiveRule {
  rules::Rule rule;
  bool has_same_bits = true;
  bool uses_shared_memory = false;
  /// The component of Open MPI that the rule hands its calls to; empty for one of our algorithms.
  std::string component{};
  /// Calls on this rank; see CallTally.
  std::atomic<Count> replaced{};

  Function function() const { return {rule.series.collective, rule.series.mode}; }
};

}  // namespace collscope::interposer
