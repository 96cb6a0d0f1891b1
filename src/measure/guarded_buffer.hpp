// Memory between two bands of guard bytes, each a page long. The band before it is left out where
// the memory space requires that.
#pragma once

#include "measure/memory_space.hpp"

namespace collscope::measure {

class GuardedBuffer {
 public:
  /// Throws std::bad_alloc.
  GuardedBuffer(Count size_bytes, MemorySpace& space);
  ~GuardedBuffer();
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;

  std::byte* data() const { return memory_ + leading_bytes_; }
  void set_guards() const;
  std::span<const std::byte> bytes() const {
    return {data(), static_cast<std::size_t>(size_bytes_)};
  }
  /// The offset from `data()` of the first guard byte that has changed.
  std::optional<Count> broken_guard() const;

 private:
  static constexpr Count guard_bytes = 4096;
  MemorySpace& space_;
  Count size_bytes_;
  Count leading_bytes_;
  std::byte* memory_;
};

}  // namespace collscope::measure
