// The collectives of one node. Each is one rank's part, and all lengths are in bytes.
#pragma once

#include <cstring>
#include <utility>

#include "cpu/copy.hpp"
#include "cpu/reduce_kernels.hpp"
#include "shm/node.hpp"
#include "shm/own_blocks.hpp"

namespace collscope::shm {

/// What a routine needs to know, worked out once.
struct NodeTask {
  Node& node;
  int rank = 0;
  int ranks = 0;
  int root = 0;
  int fan = 0;
  /// The length of the whole vector.
  Count bytes = 0;
  /// Where each rank's block starts, and then the end.
  std::vector<Count> starts{};
  Count longest_block = 0;
  /// Where counts are private, these take the place of the two above.
  OwnBlocks own{};
  /// The bytes that a rank stages in one epoch.
  Count piece = 0;
  /// The bytes that it stages of each block, in an epoch that has a part of every block.
  Count share = 0;
  cpu::ReduceKernel kernel = nullptr;
  int element_shift = 0;
  /// Whether to write the output past the caches, in which it would not stay anyway.
  bool streams = false;

  /// The rank `distance` places after this one.
  int after(int distance) const { return rank + distance - (rank + distance < ranks ? 0 : ranks); }
  /// How much of a block lies in the `most` bytes from `at` on.
  Count part_of(int block, Count at, Count most) const {
    return std::clamp<Count>(starts[block + 1] - starts[block] - at, 0, most);
  }
  void combine(std::byte* to, const std::byte* left, const std::byte* right, Count length) const {
    kernel(to, left, right, length >> element_shift);
  }
  /// Makes the last write to a part of the output.
  void deliver(std::byte* to, const std::byte* from, Count length) const {
    if (to == from || length == 0) return;
    if (streams) return cpu::stream_copy(to, from, length);
    cpu::copy_from_shared(to, from, length);
  }
};

/// `in` and `out` are where the rank's Layout puts them.
struct NodeBuffers {
  const std::byte* in;
  std::byte* out;
  std::byte* scratch;
};

/// A routine needs two ranks or more.
using NodeRoutine = void (*)(const NodeTask&, NodeBuffers);

NodeRoutine flat_routine(Collective collective);
NodeRoutine tree_routine(Collective collective);
NodeRoutine partitioned_routine(Collective collective);
NodeRoutine single_copy_routine(Collective collective);
NodeRoutine private_counts_routine(Collective collective);

/// The scratch that single-copy reductions need.
inline constexpr Count single_copy_scratch_bytes = 512 << 10;

void flat_barrier(const NodeTask& task, NodeBuffers buffers = {});

/// Cuts `length` into steps, and has an epoch of `width` times a step for each. The next is staged
/// before this one is used, so that no rank waits once the stream runs. Both actions take the
/// epoch, the offset and the step's length.
template <class Stage, class Use>
[[gnu::always_inline]] inline void in_epochs(Node& node, Count length, Count step, Count width,
                                             Stage stage, Use use) {
  Count size = std::min(step, length);
  Epoch epoch = node.open(width * size);
  stage(epoch, 0, size);
  for (Count at = 0;;) {
    const Count next_size = std::min(step, length - at - size);
    Epoch next;
    if (next_size > 0) stage(next = node.open(width * next_size), at + size, next_size);
    use(epoch, at, size);
    node.close(epoch);
    if (next_size == 0) break;
    at += std::exchange(size, next_size);
    epoch = next;
  }
}

}  // namespace collscope::shm
