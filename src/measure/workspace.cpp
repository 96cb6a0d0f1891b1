#include "measure/workspace.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "measure/host_pattern.hpp"
#include "measure/product_check.hpp"

namespace collscope::measure {
namespace {

// Below this, copying a range from a GPU is quicker than starting a kernel to compare it.
constexpr Count least_kernel_bytes = 64 << 10;

// Each buffer has its own filling, so that copying a gap shows.
std::byte gap_of(Buffer buffer) {
  return buffer == Buffer::input ? std::byte{0x5a} : std::byte{0xc3};
}

void fill_with(MemorySpace& space, std::byte* to, Count bytes, std::byte value) {
  std::array<std::byte, 4096> filling;  // NOLINT(*-member-init): the next line fills it
  filling.fill(value);
  space.fill(to, bytes, filling);
}

}  // namespace

Workspace::Workspace(const Call& call, int rank, Count scratch_bytes, MemorySpace& space)
    : space_(space),
      call_(call),
      rank_(rank),
      element_bytes_(size_bytes(call.datatype)),
      pitch_bytes_(element_bytes_ * call.stride),
      layout_(layout_of(call.problem(), rank)),
      input_(layout_.input_extent * pitch_bytes_, space),
      output_(layout_.output_extent * pitch_bytes_, space),
      scratch_(scratch_bytes, space) {}

std::byte* Workspace::start_of(const Range& range) const {
  return (range.buffer == Buffer::input ? input_ : output_).data() + range.offset * pitch_bytes_;
}

PatternView Workspace::view_of(const ExpectedRange& part, PatternTurn turn) const {
  PatternView view = part.pattern.view();
  view.turn = turn;
  view.stride = call_.stride;
  view.gap = gap_of(part.range.buffer);
  return view;
}

void Workspace::arm(const Expectation& expected) const {
  if (call_.stride > 1) {
    fill_with(space_, input_.data(), std::ssize(input_.bytes()), gap_of(Buffer::input));
    fill_with(space_, output_.data(), std::ssize(output_.bytes()), gap_of(Buffer::output));
  }
  for (const ExpectedRange& part : expected.outputs) {
    PatternView poison = view_of(part, expected.turn);
    poison.is_complemented = true;
    space_.write(start_of(part.range), poison);
  }
  if (call_.collective == Collective::spmm) {
    fill_with(space_, output_.data(), std::ssize(output_.bytes()), std::byte{0xff});
  }
  space_.write(start_of(expected.input.range), view_of(expected.input, expected.turn));
  for (const GuardedBuffer* buffer : {&input_, &output_, &scratch_}) buffer->set_guards();
}

void Workspace::renew_input(const Expectation& expected, PatternPart part) const {
  PatternView view = view_of(expected.input, expected.turn);
  view.part = part;
  space_.write(start_of(expected.input.range), view);
}

void Workspace::overwrite_input() const {
  fill_with(space_, start_of(layout_.input), layout_.input.count * pitch_bytes_, std::byte{0x69});
}

std::string Workspace::describe_mismatch(const ExpectedRange& part, PatternTurn turn, Count at,
                                         const char* what, Count origin) const {
  const Count index = at / pitch_bytes_;
  const Count element = part.range.offset - origin + index;
  if (at % pitch_bytes_ >= element_bytes_) {
    return fmt::format("rank {}: a write into the gap after {} element {}", rank_, what, element);
  }
  PatternView one = view_of(part, turn);
  one.chunks += (one.phase + index) / one.chunk_length;
  one.phase = (one.phase + index) % one.chunk_length;
  one.count = 1;
  std::vector<std::byte> right(element_bytes_);
  write_pattern(right.data(), one);
  std::vector<std::byte> actual(element_bytes_);
  space_.read(actual, start_of(part.range) + index * pitch_bytes_);
  const bool untouched =
      std::ranges::equal(actual, right, [](std::byte a, std::byte b) { return a == ~b; });
  return fmt::format(
      "rank {}, {} element {}: expected {}, got {}", rank_, what, element,
      format_element(call_.datatype, right.data()),
      untouched ? "nothing (it was never written)" : format_element(call_.datatype, actual.data()));
}

std::optional<std::string> Workspace::compare_output(const Expectation& expected, PatternPart which,
                                                     bool is_thorough) const {
  if (call_.collective == Collective::spmm) {
    return find_wrong_product(call_, rank_, expected,
                              reinterpret_cast<const float*>(output_.data()));
  }
  // The root of a broadcast, say, only keeps what it had.
  if (layout_.output.buffer == Buffer::input && !is_thorough) return std::nullopt;
  std::vector<std::byte> copy;
  const Count parts = std::ssize(expected.outputs);
  if (call_.memory == Memory::device && parts > 1 &&
      std::ssize(output_.bytes()) < parts * least_kernel_bytes) {
    copy.resize(output_.bytes().size());
    space_.read(copy, output_.data());
  }
  for (const ExpectedRange& part : expected.outputs) {
    PatternView view = view_of(part, expected.turn);
    view.part = which;
    view.checks_gaps = is_thorough;
    const std::optional<Count> at =
        copy.empty() ? space_.find_mismatch(start_of(part.range), view)
                     : find_pattern_mismatch(&copy[part.range.offset * pitch_bytes_], view);
    if (at) return describe_mismatch(part, expected.turn, *at, "output", expected.output_origin);
  }
  return std::nullopt;
}

std::optional<std::string> Workspace::find_wrong_element(const Expectation& expected,
                                                         PatternPart part) const {
  return compare_output(expected, part, false);
}

std::optional<std::string> Workspace::find_fault(const Expectation& expected) const {
  if (auto fault = compare_output(expected, PatternPart::all, true)) return fault;
  if (keeps_input()) {
    PatternView view = view_of(expected.input, expected.turn);
    view.checks_gaps = true;
    if (const auto at = space_.find_mismatch(start_of(expected.input.range), view)) {
      return describe_mismatch(expected.input, expected.turn, *at, "overwritten input", 0);
    }
  }
  return find_broken_guard();
}

std::optional<std::string> Workspace::find_broken_guard() const {
  for (const auto& [name, buffer] : {std::pair{"input", &input_}, std::pair{"output", &output_},
                                     std::pair{"scratch", &scratch_}}) {
    if (const std::optional<Count> offset = buffer->broken_guard()) {
      return fmt::format("rank {}: a write outside the {} buffer, at byte {}", rank_, name,
                         *offset);
    }
  }
  return std::nullopt;
}

}  // namespace collscope::measure
