// Flat collectives: a rank stages what others need of its input, and they read it from there. One
// cache-line transfer deep for any number of ranks, and each rank reads up to p outboxes.
#include "model/per_collective.hpp"
#include "shm/routines.hpp"

namespace collscope::shm {
namespace {

void stage_piece(Node& node, const Epoch& epoch, const std::byte* from, Count length) {
  node.stage(node.claim(epoch), from, length);
  node.publish(epoch);
}

// Stages a part of every other rank's block, `size` apart.
void stage_blocks(const NodeTask& t, const Epoch& epoch, const std::byte* in, Count at,
                  Count size) {
  std::byte* cells = t.node.claim(epoch);
  for (int distance = 1; distance < t.ranks; ++distance) {
    const int block = t.after(distance);
    const Count length = t.part_of(block, at, size);
    if (length > 0) t.node.stage(cells + (distance - 1) * size, in + t.starts[block] + at, length);
  }
  t.node.publish(epoch);
}

// Returns what `stage_blocks` on the rank `distance` places after this one has staged for it.
const std::byte* await_block(const NodeTask& t, const Epoch& epoch, int distance, Count size) {
  return t.node.receive(epoch, t.after(distance), (t.ranks - distance - 1) * size, size);
}

// It reduces in rank order, so that every rank gets the same bits.
void flat_allreduce(const NodeTask& t, NodeBuffers b) {
  Node& node = t.node;
  in_epochs(
      node, t.bytes, t.piece, 1,
      [&](const Epoch& epoch, Count at, Count size) { stage_piece(node, epoch, b.in + at, size); },
      [&](const Epoch& epoch, Count at, Count size) {
        const bool is_input_lost = b.in == b.out && t.rank > 1;
        const auto part = [&](int rank) {
          return rank == t.rank && !is_input_lost ? b.in + at : node.receive(epoch, rank);
        };
        const std::byte* so_far = part(0);
        for (int rank = 1; rank < t.ranks; ++rank, so_far = b.out + at) {
          t.combine(b.out + at, so_far, part(rank), size);
        }
      });
}

template <class Part>
void reduce_parts(const NodeTask& t, std::byte* to, const std::byte* own, Count size, Part part) {
  for (int distance = 1; distance < t.ranks; ++distance, own = to)
    t.combine(to, own, part(distance), size);
}

void flat_reduce(const NodeTask& t, NodeBuffers b) {
  Node& node = t.node;
  in_epochs(
      node, t.bytes, t.piece, 1,
      [&](const Epoch& epoch, Count at, Count size) {
        if (t.rank != t.root) stage_piece(node, epoch, b.in + at, size);
      },
      [&](const Epoch& epoch, Count at, Count size) {
        if (t.rank != t.root) return;
        reduce_parts(t, b.out + at, b.in + at, size,
                     [&](int distance) { return node.receive(epoch, t.after(distance)); });
      });
}

// In place, the output overwrites only what has been staged or reduced.
void flat_reduce_scatter(const NodeTask& t, NodeBuffers b) {
  in_epochs(
      t.node, t.longest_block, t.share, t.ranks - 1,
      [&](const Epoch& epoch, Count at, Count size) { stage_blocks(t, epoch, b.in, at, size); },
      [&](const Epoch& epoch, Count at, Count size) {
        const Count length = t.part_of(t.rank, at, size);
        if (length == 0) return;
        reduce_parts(t, b.out + at, b.in + t.starts[t.rank] + at, length,
                     [&](int distance) { return await_block(t, epoch, distance, size); });
      });
}

// Each rank reduces the operands up to its own, or up to the one before.
template <bool is_inclusive>
void flat_scan(const NodeTask& t, NodeBuffers b) {
  Node& node = t.node;
  const int operands = is_inclusive ? t.rank + 1 : t.rank;
  const bool is_input_lost = is_inclusive && b.in == b.out && t.rank > 1;
  in_epochs(
      node, t.bytes, t.piece, 1,
      [&](const Epoch& epoch, Count at, Count size) {
        if (t.rank + 1 < t.ranks || is_input_lost) stage_piece(node, epoch, b.in + at, size);
      },
      [&](const Epoch& epoch, Count at, Count size) {
        if (operands == 0) return;
        const auto part = [&](int rank) {
          return rank == t.rank && !is_input_lost ? b.in + at : node.receive(epoch, rank);
        };
        const std::byte* so_far = part(0);
        if (operands == 1) t.deliver(b.out + at, so_far, size);
        for (int rank = 1; rank < operands; ++rank, so_far = b.out + at)
          t.combine(b.out + at, so_far, part(rank), size);
      });
}

void flat_bcast(const NodeTask& t, NodeBuffers b) {
  Node& node = t.node;
  in_epochs(
      node, t.bytes, t.piece, 1,
      [&](const Epoch& epoch, Count at, Count size) {
        if (t.rank == t.root) stage_piece(node, epoch, b.in + at, size);
      },
      [&](const Epoch& epoch, Count at, Count size) {
        if (t.rank != t.root) t.deliver(b.out + at, node.receive(epoch, t.root), size);
      });
}

template <bool to_all>
void flat_gather(const NodeTask& t, NodeBuffers b) {
  Node& node = t.node;
  const bool receives = to_all || t.rank == t.root;
  in_epochs(
      node, t.longest_block, t.piece, 1,
      [&](const Epoch& epoch, Count at, Count size) {
        const Count length = t.part_of(t.rank, at, size);
        if (length == 0) return;
        if (to_all || t.rank != t.root) stage_piece(node, epoch, b.in + at, length);
        if (receives) t.deliver(b.out + t.starts[t.rank] + at, b.in + at, length);
      },
      [&](const Epoch& epoch, Count at, Count size) {
        for (int distance = 1; receives && distance < t.ranks; ++distance) {
          const int other = t.after(distance);
          if (const Count length = t.part_of(other, at, size); length > 0)
            t.deliver(b.out + t.starts[other] + at, node.receive(epoch, other, 0, length), length);
        }
      });
}

void flat_scatter(const NodeTask& t, NodeBuffers b) {
  const int to_root = (t.root - t.rank + t.ranks) % t.ranks;
  in_epochs(
      t.node, t.longest_block, t.share, t.ranks - 1,
      [&](const Epoch& epoch, Count at, Count size) {
        if (t.rank == t.root) stage_blocks(t, epoch, b.in, at, size);
      },
      [&](const Epoch& epoch, Count at, Count size) {
        const Count length = t.part_of(t.rank, at, size);
        if (length == 0) return;
        t.deliver(
            b.out + at,
            t.rank == t.root ? b.in + t.starts[t.rank] + at : await_block(t, epoch, to_root, size),
            length);
      });
}

void flat_alltoall(const NodeTask& t, NodeBuffers b) {
  in_epochs(
      t.node, t.longest_block, t.share, t.ranks - 1,
      [&](const Epoch& epoch, Count at, Count size) { stage_blocks(t, epoch, b.in, at, size); },
      [&](const Epoch& epoch, Count at, Count size) {
        t.deliver(b.out + t.starts[t.rank] + at, b.in + t.starts[t.rank] + at, size);
        for (int distance = 1; distance < t.ranks; ++distance) {
          t.deliver(b.out + t.starts[t.after(distance)] + at, await_block(t, epoch, distance, size),
                    size);
        }
      });
}

}  // namespace

void flat_barrier(const NodeTask& task, NodeBuffers /*buffers*/) {
  Node& node = task.node;
  const Epoch epoch = node.open(0);
  node.claim(epoch);
  node.publish(epoch);
  for (int distance = 1; distance < task.ranks; ++distance) node.await(epoch, task.after(distance));
  node.close(epoch);
}

NodeRoutine flat_routine(Collective collective) {
  using enum Collective;
  return look_up<NodeRoutine>(base_of(collective), {{allreduce, flat_allreduce},
                                                    {allgather, flat_gather<true>},
                                                    {alltoall, flat_alltoall},
                                                    {bcast, flat_bcast},
                                                    {gather, flat_gather<false>},
                                                    {reduce, flat_reduce},
                                                    {reduce_scatter, flat_reduce_scatter},
                                                    {scatter, flat_scatter},
                                                    {scan, flat_scan<true>},
                                                    {exscan, flat_scan<false>},
                                                    {barrier, flat_barrier}});
}

}  // namespace collscope::shm
