#include "measure/guarded_buffer.hpp"

#include <array>

namespace collscope::measure {
namespace {

constexpr auto guard_pattern = [] {
  std::array<std::byte, 512> pattern{};
  pattern.fill(std::byte{0xa5});
  return pattern;
}();

}  // namespace

GuardedBuffer::GuardedBuffer(Count size_bytes, MemorySpace& space)
    : space_(space),
      size_bytes_(size_bytes),
      leading_bytes_(space.needs_buffers_at_start() ? 0 : guard_bytes),
      memory_(space.allocate(leading_bytes_ + size_bytes + guard_bytes)) {}

GuardedBuffer::~GuardedBuffer() {
  space_.release(memory_, leading_bytes_ + size_bytes_ + guard_bytes);
}

void GuardedBuffer::set_guards() const {
  if (leading_bytes_ > 0) space_.fill(memory_, leading_bytes_, guard_pattern);
  space_.fill(data() + size_bytes_, guard_bytes, guard_pattern);
}

std::optional<Count> GuardedBuffer::broken_guard() const {
  for (const auto& [band, bytes] :
       {std::pair{-leading_bytes_, leading_bytes_}, {size_bytes_, guard_bytes}}) {
    if (bytes == 0) continue;
    if (const auto at = space_.find_difference(data() + band, bytes, guard_pattern)) {
      return band + *at;
    }
  }
  return std::nullopt;
}

}  // namespace collscope::measure
