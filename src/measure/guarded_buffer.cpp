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
      memory_(space.allocate(size_bytes + 2 * guard_bytes)) {}

GuardedBuffer::~GuardedBuffer() {
  space_.release(memory_, size_bytes_ + 2 * guard_bytes);
}

void GuardedBuffer::set_guards() const {
  for (const Count band : {-guard_bytes, size_bytes_}) {
    space_.fill(data() + band, guard_bytes, guard_pattern);
  }
}

std::optional<Count> GuardedBuffer::broken_guard() const {
  for (const Count band : {-guard_bytes, size_bytes_}) {
    if (const auto at = space_.find_difference(data() + band, guard_bytes, guard_pattern)) {
      return band + *at;
    }
  }
  return std::nullopt;
}

}  // namespace collscope::measure
