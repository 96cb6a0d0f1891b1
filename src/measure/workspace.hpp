// One rank's buffers for one call, and the check of what a call left in them.
#pragma once

#include <optional>
#include <string>

#include <collscope/implementation.hpp>

#include "measure/expectation.hpp"
#include "measure/guarded_buffer.hpp"

namespace collscope::measure {

class Workspace {
 public:
  /// `rank` counts within the call's communicator.
  Workspace(const Call& call, int rank, Count scratch_bytes, MemorySpace& space = host_memory());

  Buffers buffers() const { return {input_.data(), output_.data(), scratch_.data()}; }
  std::array<std::span<const std::byte>, 3> extents() const {
    return {input_.bytes(), output_.bytes(), scratch_.bytes()};
  }
  const Call& call() const { return call_; }
  /// Whether the input has a buffer of its own, which the call must not change.
  bool keeps_input() const { return layout_.input.buffer == Buffer::input; }

  Expectation expect(const ExactData& data, Count output_shift = 0) const {
    return {call_, rank_, data, output_shift};
  }
  /// Writes the input and the guards, and poisons each output element with the complement of its
  /// right value. The gaps between strided elements get a filling that must survive.
  void arm(const Expectation& expected) const;
  /// Brings a part of the input to the expectation's turn.
  void renew_input(const Expectation& expected, PatternPart part) const;
  /// Makes the input useless to a transfer that is still reading it.
  void overwrite_input() const;

  /// Describes the first wrong element in a part of the output, and reads nothing else.
  std::optional<std::string> find_wrong_element(const Expectation& expected,
                                                PatternPart part = PatternPart::all) const;
  /// Describes the first wrong output element, changed gap, changed input element or broken guard.
  std::optional<std::string> find_fault(const Expectation& expected) const;
  std::optional<std::string> find_broken_guard() const;

  std::byte* start_of(const Range& range) const;
  PatternView view_of(const ExpectedRange& part, PatternTurn turn) const;

 private:
  std::optional<std::string> compare_output(const Expectation& expected, PatternPart which,
                                            bool is_thorough) const;
  std::string describe_mismatch(const ExpectedRange& part, PatternTurn turn, Count at,
                                const char* what, Count origin) const;

  MemorySpace& space_;
  Call call_;
  int rank_;
  Count element_bytes_;
  // The distance from one element to the next.
  Count pitch_bytes_;
  Layout layout_;
  GuardedBuffer input_;
  GuardedBuffer output_;
  GuardedBuffer scratch_;
};

}  // namespace collscope::measure
