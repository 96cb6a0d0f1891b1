// A GPU, with no CUDA type in sight.
#pragma once

#include <map>

#include <collscope/implementation.hpp>

#include "measure/memory_space.hpp"

namespace collscope::measure {

/// MemorySpace's calls return when they are done. The others only join the device's one stream.
class Device : public MemorySpace {
 public:
  /// to[i] = left[i] op right[i]. `to` may be either operand. `avg` adds, and is completed by
  /// `divide`.
  virtual void reduce(Datatype datatype, Op op, std::byte* to, const std::byte* left,
                      const std::byte* right, Count count) = 0;
  virtual void divide(Datatype datatype, std::byte* elements, Count count, int divisor) = 0;
  /// The two must not overlap.
  virtual void copy(std::byte* to, const std::byte* from, Count bytes) = 0;
  /// Waits for this stream, and not for the whole device.
  virtual void wait() = 0;

  virtual Count free_bytes() const = 0;
  /// Describes the device for the launch's metadata. The keys include `uuid` and `pci_address`.
  virtual std::map<std::string, std::string> describe() const = 0;
  /// False if this process is denied another GPU of its node, and so cannot map that one's memory.
  virtual bool can_reach(const std::string& pci_address) const = 0;
};

}  // namespace collscope::measure
