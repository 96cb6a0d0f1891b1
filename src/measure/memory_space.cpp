#include "measure/memory_space.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "measure/host_pattern.hpp"

namespace collscope {
namespace {

class MappedPages final : public HostMemory {
 public:
  std::byte* allocate(Count bytes) override {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return static_cast<std::byte*>(memory);
  }

  void release(std::byte* memory, Count bytes) noexcept override { munmap(memory, bytes); }
};

}  // namespace

void HostMemory::fill(std::byte* to, Count bytes, std::span<const std::byte> period) {
  for (Count done = 0; done < bytes; done += std::ssize(period)) {
    std::memcpy(to + done, period.data(), std::min(std::ssize(period), bytes - done));
  }
}

std::optional<Count> HostMemory::find_difference(const std::byte* memory, Count bytes,
                                                 std::span<const std::byte> period) {
  for (Count done = 0; done < bytes; done += std::ssize(period)) {
    const Count length = std::min(std::ssize(period), bytes - done);
    if (std::memcmp(memory + done, period.data(), length) == 0) continue;
    return std::mismatch(memory + done, memory + done + length, period.data()).first - memory;
  }
  return std::nullopt;
}

void HostMemory::write(std::byte* to, const measure::PatternView& pattern) {
  measure::write_pattern(to, pattern);
}

std::optional<Count> HostMemory::find_mismatch(const std::byte* memory,
                                               const measure::PatternView& pattern) {
  return measure::find_pattern_mismatch(memory, pattern);
}

void HostMemory::read(std::span<std::byte> to, const std::byte* from) {
  std::memcpy(to.data(), from, to.size());
}

MemorySpace& host_memory() {
  static MappedPages memory;
  return memory;
}

}  // namespace collscope
