#include "measure/eviction.hpp"

#include <atomic>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace collscope::measure {
namespace {

constexpr std::size_t cache_line_bytes = 64;

#if defined(__x86_64__)
constexpr bool can_flush_lines = true;

// CLFLUSH waits for each line, and is many times slower.
bool has_clflushopt() {
  unsigned features = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 &&
         (features & bit_CLFLUSHOPT) != 0;
}

void flush_line(const std::byte& line) {
  static const bool is_quick = has_clflushopt();
  if (is_quick) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm volatile("clflushopt %0" : : "m"(line) : "memory");
  } else {
    asm volatile("clflush %0" : : "m"(line) : "memory");
  }
}

void await_flushes() {
  asm volatile("mfence" : : : "memory");
}
#elif defined(__aarch64__)
constexpr bool can_flush_lines = true;

void flush_line(const std::byte& line) {
  asm volatile("dc civac, %0" : : "r"(&line) : "memory");
}

void await_flushes() {
  asm volatile("dsb sy" : : : "memory");
}
#else
constexpr bool can_flush_lines = false;
void flush_line(const std::byte& /*line*/) {}
void await_flushes() {}
#endif

// Without a flush instruction, and on GPUs, it evicts by writing more than any cache holds.
std::function<void()> make_sweeper(MemorySpace& space) {
  constexpr Count sweep_bytes = Count{256} << 20U;
  return [&space, sweep = std::make_shared<GuardedBuffer>(sweep_bytes, space),
          filling = std::vector<std::byte>(4096)]() mutable {
    space.fill(sweep->data(), sweep_bytes, filling);
    space.read({filling.data(), 1}, sweep->data());  // a GPU may still be writing
  };
}

}  // namespace

std::function<void()> make_evictor(const Workspace& workspace, Memory memory, MemorySpace& space) {
  if (memory == Memory::device) return make_sweeper(space);
  if (!can_flush_lines) return make_sweeper(host_memory());
  return [extents = workspace.extents()] {
    for (const std::span<const std::byte> extent : extents) {
      for (std::size_t at = 0; at < extent.size(); at += cache_line_bytes) flush_line(extent[at]);
    }
    await_flushes();
  };
}

}  // namespace collscope::measure
