// Host or device memory. Data is written and compared in place, from a short description, so that a
// GPU's data does not have to be copied to the host.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <collscope/collective.hpp>

#include "measure/pattern_view.hpp"

// It is in this namespace because the public Implementation names it.
namespace collscope {

class MemorySpace {
 public:
  virtual ~MemorySpace() = default;
  /// Throws std::bad_alloc.
  virtual std::byte* allocate(Count bytes) = 0;
  virtual void release(std::byte* memory, Count bytes) noexcept = 0;
  /// Whether a buffer must start where its allocation does, and so have no guard before it.
  virtual bool needs_buffers_at_start() const { return false; }
  /// Repeats `period` over `bytes` bytes.
  virtual void fill(std::byte* to, Count bytes, std::span<const std::byte> period) = 0;
  /// The offset of the first byte that `fill` would have written otherwise.
  virtual std::optional<Count> find_difference(const std::byte* memory, Count bytes,
                                               std::span<const std::byte> period) = 0;
  /// These two do what `write_pattern` and `find_pattern_mismatch` do in the host's memory.
  virtual void write(std::byte* to, const measure::PatternView& pattern) = 0;
  virtual std::optional<Count> find_mismatch(const std::byte* memory,
                                             const measure::PatternView& pattern) = 0;
  virtual void read(std::span<std::byte> to, const std::byte* from) = 0;
};

/// Memory that the processor can reach, however it is allocated.
class HostMemory : public MemorySpace {
 public:
  void fill(std::byte* to, Count bytes, std::span<const std::byte> period) final;
  std::optional<Count> find_difference(const std::byte* memory, Count bytes,
                                       std::span<const std::byte> period) final;
  void write(std::byte* to, const measure::PatternView& pattern) final;
  std::optional<Count> find_mismatch(const std::byte* memory,
                                     const measure::PatternView& pattern) final;
  void read(std::span<std::byte> to, const std::byte* from) final;
};

/// It allocates whole pages, fresh from the kernel.
MemorySpace& host_memory();

}  // namespace collscope
