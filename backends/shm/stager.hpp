// Copies a rank's data into shared memory, in whichever of two ways is quicker at present.
//
// An ordinary store must first take its line from the core that last read it. That is cheap if the
// two share a cache. If they do not, as on different chiplets or sockets, it takes less than half
// as long to write past the caches. No description of the machine says which holds, and a
// hypervisor may move the cores, so some copies are timed. The reader need not know the choice.
#pragma once

#include <array>

#include "cpu/copy.hpp"

namespace collscope::shm {

class Stager {
 public:
  void copy(std::byte* to, const std::byte* from, Count bytes) {
    bytes < least_bytes ? cpu::copy_to_shared(to, from, bytes) : copy_long(to, from, bytes);
  }

 private:
  static constexpr Count least_bytes = 2048;

  // The last two rates of one way, in nanoseconds a byte. One may have been interrupted.
  struct Rates {
    std::array<double, 2> latest{1e9, 1e9};
    double best() const { return latest[0] < latest[1] ? latest[0] : latest[1]; }
  };
  struct SizeClass {
    unsigned copies = 0;
    bool streams = false;
    Rates ordinary;
    Rates streamed;
  };

  void copy_long(std::byte* to, const std::byte* from, Count bytes);

  // By powers of two, from `least_bytes` on.
  std::array<SizeClass, 7> classes_{};
};

}  // namespace collscope::shm
