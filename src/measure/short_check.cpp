#include "measure/short_check.hpp"

#include <algorithm>
#include <cstring>

#include "measure/host_pattern.hpp"

namespace collscope::measure {

bool ShortCheck::serves(const Call& call) {
  return call.bytes() <= longest_bytes && call.memory == Memory::host && call.stride == 1 &&
         call.collective != Collective::spmm;
}

ShortCheck::ShortCheck(const Workspace& workspace, const Expectation& expected, bool renews_input)
    : element_bytes_(size_bytes(workspace.call().datatype)) {
  std::byte* input = workspace.start_of(expected.input.range);
  const PatternView input_pattern = workspace.view_of(expected.input, expected.turn);
  if (renews_input) {
    whole_input_ = copy_of(input, input_pattern);
  } else {
    follow_stamps(input, input_pattern);
  }
  for (const ExpectedRange& part : expected.outputs) {
    // The root of a broadcast, say, only keeps what it had.
    if (part.range.buffer == Buffer::input || part.range.count == 0) continue;
    outputs_.push_back(
        copy_of(workspace.start_of(part.range), workspace.view_of(part, expected.turn)));
  }
}

void ShortCheck::follow_stamps(std::byte* start, const PatternView& pattern) {
  for (const auto [element, index] : list_stamps(pattern)) {
    stamps_.push_back({start + element * element_bytes_, pattern.stamps, index});
  }
}

// Moving the copy leaves its bytes where the stamps point.
ShortCheck::Copy ShortCheck::copy_of(std::byte* place, const PatternView& pattern) {
  std::vector<std::byte> bytes(pattern.count * element_bytes_);
  write_pattern(bytes.data(), pattern);
  follow_stamps(bytes.data(), pattern);
  return {place, std::move(bytes)};
}

bool ShortCheck::is_result_right() const {
  return std::ranges::all_of(outputs_, [](const Copy& it) {
    return std::memcmp(it.place, it.bytes.data(), it.bytes.size()) == 0;
  });
}

void ShortCheck::next_turn() {
  for (Stamp& stamp : stamps_) {
    stamp.index = (stamp.index + 1) % PatternView::stamp_count;
    std::memcpy(stamp.place, stamp.values + stamp.index * element_bytes_, element_bytes_);
  }
  if (whole_input_) std::ranges::copy(whole_input_->bytes, whole_input_->place);
}

}  // namespace collscope::measure
