// Collectives that stage nothing: the ranks tell each other where their buffers are, and the kernel
// copies between them. A system call and the pinning of each page make that worth it only for long
// blocks. No rank returns while another may still touch its buffers.
#include "model/per_collective.hpp"
#include "shm/routines.hpp"

namespace collscope::shm {
namespace {

// Gives access to the other ranks' buffers for one epoch. The constructor publishes this rank's
// addresses, and the second stage says that this rank has done its part.
class PeerBuffers {
 public:
  PeerBuffers(const NodeTask& task, NodeBuffers own)
      : t_(task), memory_(task.node.cross_memory()), epoch_(task.node.open(sizeof own)) {
    std::memcpy(t_.node.claim(epoch_), &own, sizeof own);
    t_.node.publish(epoch_);
  }

  void pull(std::byte* to, int rank, Count input_offset, Count bytes) {
    if (bytes > 0) memory_.pull(to, rank, buffers_of(rank).in + input_offset, bytes);
  }
  void push(int rank, Count output_offset, const std::byte* from, Count bytes) {
    if (bytes > 0) memory_.push(rank, buffers_of(rank).out + output_offset, from, bytes);
  }

  // Waits for all other ranks, or else for the root.
  void end(bool awaits_all, bool awaits_root = false) {
    t_.node.publish(epoch_, 1);
    for (int distance = 1; awaits_all && distance < t_.ranks; ++distance)
      t_.node.await(epoch_, t_.after(distance), 1);
    if (awaits_root) t_.node.await(epoch_, t_.root, 1);
    t_.node.close(epoch_);
    memory_.throw_if_failed();
  }

 private:
  NodeBuffers buffers_of(int rank) {
    NodeBuffers theirs{};
    std::memcpy(&theirs, t_.node.receive(epoch_, rank), sizeof theirs);
    return theirs;
  }

  const NodeTask& t_;
  CrossMemory& memory_;
  Epoch epoch_;
};

Count own_block(const NodeTask& t) {
  return t.part_of(t.rank, 0, t.bytes);
}

// The root would idle, so it pushes a p-th of the vector to each rank, which pulls the rest.
void direct_bcast(const NodeTask& t, NodeBuffers b) {
  PeerBuffers peers(t, b);
  const Count pushed = t.bytes / t.ranks / cache_line_bytes * cache_line_bytes;
  const Count pulled = t.bytes - pushed;
  if (t.rank == t.root) {
    for (int distance = 1; distance < t.ranks; ++distance)
      peers.push(t.after(distance), pulled, b.in + pulled, pushed);
  } else {
    peers.pull(b.out, t.root, 0, pulled);
  }
  peers.end(t.rank == t.root, true);
}

void direct_gather(const NodeTask& t, NodeBuffers b) {
  PeerBuffers peers(t, b);
  if (t.rank == t.root) {
    t.deliver(b.out + t.starts[t.rank], b.in, own_block(t));
  } else {
    peers.push(t.root, t.starts[t.rank], b.in, own_block(t));
  }
  peers.end(t.rank == t.root);
}

void direct_scatter(const NodeTask& t, NodeBuffers b) {
  PeerBuffers peers(t, b);
  if (t.rank == t.root) {
    t.deliver(b.out, b.in + t.starts[t.rank], own_block(t));
  } else {
    peers.pull(b.out, t.root, t.starts[t.rank], own_block(t));
  }
  peers.end(t.rank == t.root);
}

template <bool is_personal>
void direct_exchange(const NodeTask& t, NodeBuffers b) {
  PeerBuffers peers(t, b);
  const Count offset = is_personal ? t.starts[t.rank] : 0;
  t.deliver(b.out + t.starts[t.rank], b.in + offset, own_block(t));
  for (int distance = 1; distance < t.ranks; ++distance) {
    const int other = t.after(distance);
    peers.pull(b.out + t.starts[other], other, offset, t.part_of(other, 0, t.bytes));
  }
  peers.end(true);
}

// Each rank reduces its own block, in chunks that stay in its cache. `place` gives where a chunk's
// sum goes, and `finish` takes it from there.
template <class Place, class Finish>
void reduce_in_chunks(const NodeTask& t, NodeBuffers b, Place place, Finish finish) {
  constexpr Count chunk = single_copy_scratch_bytes / 2;
  PeerBuffers peers(t, b);
  for (Count at = 0, length = 0; (length = t.part_of(t.rank, at, chunk)) > 0; at += chunk) {
    const Count offset = t.starts[t.rank] + at;
    std::byte* sum = place(at, b.scratch + chunk);
    const std::byte* so_far = b.in + offset;
    for (int distance = 1; distance < t.ranks; ++distance, so_far = sum) {
      std::byte* landing = so_far == sum ? b.scratch : sum;
      peers.pull(landing, t.after(distance), offset, length);
      t.combine(sum, so_far, landing, length);
    }
    finish(peers, offset, sum, length);
  }
  peers.end(true);
}

void direct_reduce_scatter(const NodeTask& t, NodeBuffers b) {
  reduce_in_chunks(
      t, b, [&](Count at, std::byte* /*spare*/) { return b.out + at; }, [](auto&... /*chunk*/) {});
}

void direct_allreduce(const NodeTask& t, NodeBuffers b) {
  reduce_in_chunks(
      t, b, [&](Count at, std::byte* /*spare*/) { return b.out + t.starts[t.rank] + at; },
      [&](PeerBuffers& peers, Count offset, const std::byte* sum, Count length) {
        for (int distance = 1; distance < t.ranks; ++distance)
          peers.push(t.after(distance), offset, sum, length);
      });
}

void direct_reduce(const NodeTask& t, NodeBuffers b) {
  const bool is_root = t.rank == t.root;
  reduce_in_chunks(
      t, b,
      [&](Count at, std::byte* spare) { return is_root ? b.out + t.starts[t.rank] + at : spare; },
      [&](PeerBuffers& peers, Count offset, const std::byte* sum, Count length) {
        if (!is_root) peers.push(t.root, offset, sum, length);
      });
}

}  // namespace

NodeRoutine single_copy_routine(Collective collective) {
  using enum Collective;
  return look_up<NodeRoutine>(base_of(collective), {{allreduce, direct_allreduce},
                                                    {allgather, direct_exchange<false>},
                                                    {alltoall, direct_exchange<true>},
                                                    {bcast, direct_bcast},
                                                    {gather, direct_gather},
                                                    {reduce, direct_reduce},
                                                    {reduce_scatter, direct_reduce_scatter},
                                                    {scatter, direct_scatter}});
}

}  // namespace collscope::shm
