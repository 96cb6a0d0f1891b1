// Writes and compares a pattern in memory that the processor can reach.
#pragma once

#include <optional>
#include <vector>

#include "measure/pattern_view.hpp"

namespace collscope::measure {

/// Leaves the gaps between strided elements alone.
void write_pattern(std::byte* to, const PatternView& pattern);

/// The offset in bytes of the first element that differs, or of the first wrong byte of a gap.
std::optional<Count> find_pattern_mismatch(const std::byte* memory, const PatternView& pattern);

struct StampPlace {
  Count element;
  /// Which of the pattern's `stamps` it holds at the pattern's turn.
  int index;
};
std::vector<StampPlace> list_stamps(PatternView pattern);

}  // namespace collscope::measure
