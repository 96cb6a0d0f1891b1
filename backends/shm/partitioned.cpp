// Reductions in which each rank reduces one block, so that it reads about twice the vector however
// many ranks there are.
//
// An epoch has two stages. In the first, every rank stages its part of the others' blocks. Then
// each reduces its own block *onto the next rank's contribution*, and publishes again. Those lines
// have just come to it, so the result is staged without taking over any others.
#include "shm/routines.hpp"

namespace collscope::shm {
namespace {

struct Slice {
  Epoch epoch;
  Count at = 0;
  // The bytes that it takes of each block. A size of 0 means that there is no slice.
  Count size = 0;
};

// Returns where `source` stages its part of `block`.
std::byte* contribution(const NodeTask& t, const Slice& slice, int source, int block) {
  const int distance = block - source + (block > source ? 0 : t.ranks);
  return t.node.payload(slice.epoch, source) + (distance - 1) * slice.size;
}

void contribute(const NodeTask& t, const Slice& slice, const std::byte* in) {
  t.node.claim(slice.epoch);
  for (int distance = 1; distance < t.ranks; ++distance) {
    const int block = t.after(distance);
    const Count length = t.part_of(block, slice.at, slice.size);
    if (length == 0) continue;
    cpu::copy_to_shared(contribution(t, slice, t.rank, block), in + t.starts[block] + slice.at,
                        length);
  }
  t.node.publish(slice.epoch);
}

void reduce_own_block(const NodeTask& t, const Slice& slice, NodeBuffers b, bool receives) {
  const Count length = t.part_of(t.rank, slice.at, slice.size);
  const Count offset = length > 0 ? t.starts[t.rank] + slice.at : 0;
  std::byte* sum = contribution(t, slice, t.after(1), t.rank);
  t.node.await(slice.epoch, t.after(1));
  t.combine(sum, sum, b.in + offset, length);
  for (int distance = 2; distance < t.ranks; ++distance) {
    t.node.await(slice.epoch, t.after(distance));
    t.combine(sum, sum, contribution(t, slice, t.after(distance), t.rank), length);
  }
  if (receives) t.deliver(b.out + offset, sum, length);
  t.node.publish(slice.epoch, 1);
}

void collect(const NodeTask& t, const Slice& slice, std::byte* out) {
  for (int distance = 1; distance < t.ranks; ++distance) {
    const int block = t.after(distance);
    const Count length = t.part_of(block, slice.at, slice.size);
    if (length == 0) continue;
    t.node.await(slice.epoch, block, 1);
    t.deliver(out + t.starts[block] + slice.at,
              contribution(t, slice, (block + 1) % t.ranks, block), length);
  }
}

// Three slices are under way, one in each state.
template <bool to_all>
void partitioned_reduce(const NodeTask& t, NodeBuffers b) {
  const bool receives = to_all || t.rank == t.root;
  Slice staged;
  Slice reduced;
  for (Count at = 0; at < t.longest_block || staged.size > 0 || reduced.size > 0; at += t.share) {
    Slice fresh{{}, at, std::clamp<Count>(t.longest_block - at, 0, t.share)};
    if (fresh.size > 0) {
      fresh.epoch = t.node.open((t.ranks - 1) * fresh.size);
      contribute(t, fresh, b.in);
    }
    if (staged.size > 0) reduce_own_block(t, staged, b, receives);
    if (reduced.size > 0) {
      if (receives) collect(t, reduced, b.out);
      t.node.close(reduced.epoch);
    }
    reduced = std::exchange(staged, fresh);
  }
}

}  // namespace

NodeRoutine partitioned_routine(Collective collective) {
  return collective == Collective::allreduce ? partitioned_reduce<true> : partitioned_reduce<false>;
}

}  // namespace collscope::shm
