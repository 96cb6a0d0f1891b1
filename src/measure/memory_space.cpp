#include "measure/memory_space.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "measure/host_pattern.hpp"

namespace collscope {
namespace {

using namespace measure;

class HostMemory final : public MemorySpace {
 public:
  std::byte* allocate(Count bytes) override {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return static_cast<std::byte*>(memory);
  }

  void release(std::byte* memory, Count bytes) noexcept override { munmap(memory, bytes); }

  void fill(std::byte* to, Count bytes, std::span<const std::byte> period) override {
    for (Count done = 0; done < bytes; done += std::ssize(period)) {
      std::memcpy(to + done, period.data(), std::min(std::ssize(period), bytes - done));
    }
  }

  std::optional<Count> find_difference(const std::byte* memory, Count bytes,
                                       std::span<const std::byte> period) override {
    for (Count done = 0; done < bytes; done += std::ssize(period)) {
      const Count length = std::min(std::ssize(period), bytes - done);
      if (std::memcmp(memory + done, period.data(), length) == 0) continue;
      return std::mismatch(memory + done, memory + done + length, period.data()).first - memory;
    }
    return std::nullopt;
  }

  void write(std::byte* to, const PatternView& pattern) override { write_pattern(to, pattern); }

  std::optional<Count> find_mismatch(const std::byte* memory, const PatternView& pattern) override {
    return find_pattern_mismatch(memory, pattern);
  }

  void read(std::span<std::byte> to, const std::byte* from) override {
    std::memcpy(to.data(), from, to.size());
  }
};

}  // namespace

MemorySpace& host_memory() {
  static HostMemory memory;
  return memory;
}

}  // namespace collscope
