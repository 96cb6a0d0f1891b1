// Reductions in which each rank reduces one block, so that it reads about twice the vector however
// many ranks there are.
//
// An epoch has two stages. In the first, every rank stages its part of the others' blocks. Then
// each reduces its own block *onto the next rank's contribution*, and publishes again. Those lines
// have just come to it, so the result is staged without taking over any others.
#include "model/per_collective.hpp"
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
    t.node.stage(contribution(t, slice, t.rank, block), in + t.starts[block] + slice.at, length);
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

template <class Result>
void collect(const NodeTask& t, const Slice& slice, std::byte* out, Result result) {
  for (int distance = 1; distance < t.ranks; ++distance) {
    const int block = t.after(distance);
    const Count length = t.part_of(block, slice.at, slice.size);
    if (length == 0) continue;
    t.node.await(slice.epoch, block, 1);
    t.deliver(out + t.starts[block] + slice.at, result(slice, block), length);
  }
}

// Where the reduction of the ranks up to `last` is left for `block`: in the place of that rank's
// contribution. The block's owner makes none. In an exscan it takes the last rank's, which nobody
// needs.
std::byte* prefix_place(const NodeTask& t, const Slice& slice, int last, int block) {
  return contribution(t, slice, last == block ? t.ranks - 1 : last, block);
}

template <bool is_inclusive>
void scan_own_block(const NodeTask& t, const Slice& slice, NodeBuffers b) {
  const Count length = t.part_of(t.rank, slice.at, slice.size);
  const Count offset = length > 0 ? t.starts[t.rank] + slice.at : 0;
  for (int distance = 1; distance < t.ranks; ++distance)
    t.node.await(slice.epoch, t.after(distance));
  const std::byte* so_far = nullptr;
  for (int rank = 0; length > 0 && rank < (is_inclusive ? t.ranks : t.ranks - 1); ++rank) {
    const bool is_own = rank == t.rank;
    const std::byte* operand = is_own ? b.in + offset : contribution(t, slice, rank, t.rank);
    std::byte* to = is_own && is_inclusive ? b.out + offset : prefix_place(t, slice, rank, t.rank);
    if (rank > 0) {
      t.combine(to, so_far, operand, length);
    } else if (to != operand) {
      std::memcpy(to, operand, length);
    }
    so_far = to;
  }
  if (!is_inclusive && t.rank > 0 && length > 0)
    t.deliver(b.out + offset, prefix_place(t, slice, t.rank - 1, t.rank), length);
  t.node.publish(slice.epoch, 1);
}

// Three slices are under way, one in each state. `result` says where a block's result lies.
template <class Reduce, class Result>
void in_slices(const NodeTask& t, NodeBuffers b, bool receives, Reduce reduce, Result result) {
  Slice staged;
  Slice reduced;
  for (Count at = 0; at < t.longest_block || staged.size > 0 || reduced.size > 0; at += t.share) {
    Slice fresh{{}, at, std::clamp<Count>(t.longest_block - at, 0, t.share)};
    if (fresh.size > 0) {
      fresh.epoch = t.node.open((t.ranks - 1) * fresh.size);
      contribute(t, fresh, b.in);
    }
    if (staged.size > 0) reduce(staged);
    if (reduced.size > 0) {
      if (receives) collect(t, reduced, b.out, result);
      t.node.close(reduced.epoch);
    }
    reduced = std::exchange(staged, fresh);
  }
}

template <bool to_all>
void partitioned_reduce(const NodeTask& t, NodeBuffers b) {
  const bool receives = to_all || t.rank == t.root;
  in_slices(
      t, b, receives, [&](const Slice& slice) { reduce_own_block(t, slice, b, receives); },
      [&](const Slice& slice, int block) {
        return contribution(t, slice, (block + 1) % t.ranks, block);
      });
}

template <bool is_inclusive>
void partitioned_scan(const NodeTask& t, NodeBuffers b) {
  const int last = is_inclusive ? t.rank : t.rank - 1;
  in_slices(
      t, b, last >= 0, [&](const Slice& slice) { scan_own_block<is_inclusive>(t, slice, b); },
      [&](const Slice& slice, int block) { return prefix_place(t, slice, last, block); });
}

}  // namespace

NodeRoutine partitioned_routine(Collective collective) {
  using enum Collective;
  return look_up<NodeRoutine>(collective, {{allreduce, partitioned_reduce<true>},
                                           {reduce, partitioned_reduce<false>},
                                           {scan, partitioned_scan<true>},
                                           {exscan, partitioned_scan<false>}});
}

}  // namespace collscope::shm
