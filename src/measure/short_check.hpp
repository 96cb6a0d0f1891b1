// The check between timed calls, for short vectors. It keeps a copy of the right result, so that
// its work is one comparison and a few stores. The general check runs enough code to make the next
// call 20 to 30 ns slower, although its loads and stores alone have no such effect.
#pragma once

#include <optional>
#include <vector>

#include "measure/workspace.hpp"

namespace collscope::measure {

class ShortCheck {
 public:
  static constexpr Count longest_bytes = 4096;
  static bool serves(const Call& call);

  /// The workspace is armed with `expected`, and both outlive this. `renews_input` says that all
  /// of the input is written for each turn.
  ShortCheck(const Workspace& workspace, const Expectation& expected, bool renews_input);
  ShortCheck(const ShortCheck&) = delete;
  ShortCheck& operator=(const ShortCheck&) = delete;

  bool is_result_right() const;
  /// Brings the input, and the result that is expected, to the next turn of their stamps.
  void next_turn();

 private:
  // A range of a buffer, and the bytes that belong there.
  struct Copy {
    std::byte* place;
    std::vector<std::byte> bytes;
  };
  struct Stamp {
    std::byte* place;
    const std::byte* values;
    int index;
  };

  void follow_stamps(std::byte* start, const PatternView& pattern);
  Copy copy_of(std::byte* place, const PatternView& pattern);

  Count element_bytes_;
  std::vector<Stamp> stamps_;
  std::vector<Copy> outputs_;
  std::optional<Copy> whole_input_;
};

}  // namespace collscope::measure
