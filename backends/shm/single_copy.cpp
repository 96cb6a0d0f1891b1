// Collectives that stage nothing: the ranks tell each other where their buffers are, and the kernel
// copies between them. A system call and the pinning of each page make that worth it only for long
// blocks. No rank returns while another may still touch its buffers.
#include "model/per_collective.hpp"
#include "shm/routines.hpp"

namespace collscope {
namespace {

// One round: the addresses go out as it is made, and its second stage says "I have done my part".
class Meeting {
 public:
  Meeting(const NodeTask& task, NodeBuffers own)
      : t_(task), memory_(task.node.cross_memory()), round_(task.node.open(sizeof own)) {
    std::memcpy(t_.node.claim(round_), &own, sizeof own);
    t_.node.publish(round_);
  }

  void pull(std::byte* to, int rank, Count input_offset, Count bytes) {
    if (bytes > 0) memory_.pull(to, rank, buffers_of(rank).in + input_offset, bytes);
  }
  void push(int rank, Count output_offset, const std::byte* from, Count bytes) {
    if (bytes > 0) memory_.push(rank, buffers_of(rank).out + output_offset, from, bytes);
  }

  // Waits for all other ranks, or else for the root.
  void end(bool awaits_all, bool awaits_root = false) {
    t_.node.publish(round_, 1);
    for (int distance = 1; awaits_all && distance < t_.ranks; ++distance)
      t_.node.await(round_, t_.after(distance), 1);
    if (awaits_root) t_.node.await(round_, t_.root, 1);
    t_.node.close(round_);
    memory_.throw_if_failed();
  }

 private:
  NodeBuffers buffers_of(int rank) {
    NodeBuffers theirs{};
    std::memcpy(&theirs, t_.node.receive(round_, rank), sizeof theirs);
    return theirs;
  }

  const NodeTask& t_;
  CrossMemory& memory_;
  Round round_;
};

Count own_block(const NodeTask& t) {
  return t.part_of(t.rank, 0, t.bytes);
}

// The root would idle, so it pushes a p-th of the vector to each rank, which pulls the rest.
void direct_bcast(const NodeTask& t, NodeBuffers b) {
  Meeting meeting(t, b);
  const Count pushed = t.bytes / t.ranks / cache_line_bytes * cache_line_bytes;
  const Count pulled = t.bytes - pushed;
  if (t.rank == t.root) {
    for (int distance = 1; distance < t.ranks; ++distance)
      meeting.push(t.after(distance), pulled, b.in + pulled, pushed);
  } else {
    meeting.pull(b.out, t.root, 0, pulled);
  }
  meeting.end(t.rank == t.root, true);
}

void direct_gather(const NodeTask& t, NodeBuffers b) {
  Meeting meeting(t, b);
  if (t.rank == t.root) {
    t.deliver(b.out + t.starts[t.rank], b.in, own_block(t));
  } else {
    meeting.push(t.root, t.starts[t.rank], b.in, own_block(t));
  }
  meeting.end(t.rank == t.root);
}

void direct_scatter(const NodeTask& t, NodeBuffers b) {
  Meeting meeting(t, b);
  if (t.rank == t.root) {
    t.deliver(b.out, b.in + t.starts[t.rank], own_block(t));
  } else {
    meeting.pull(b.out, t.root, t.starts[t.rank], own_block(t));
  }
  meeting.end(t.rank == t.root);
}

template <bool is_personal>
void direct_exchange(const NodeTask& t, NodeBuffers b) {
  Meeting meeting(t, b);
  const Count offset = is_personal ? t.starts[t.rank] : 0;
  t.deliver(b.out + t.starts[t.rank], b.in + offset, t.longest_block);
  for (int distance = 1; distance < t.ranks; ++distance) {
    meeting.pull(b.out + t.starts[t.after(distance)], t.after(distance), offset, t.longest_block);
  }
  meeting.end(true);
}

// Each rank reduces its own block, in chunks that stay in its cache. `place` gives where a chunk's
// sum goes, and `finish` takes it from there.
template <class Place, class Finish>
void reduce_in_chunks(const NodeTask& t, NodeBuffers b, Place place, Finish finish) {
  constexpr Count chunk = single_copy_scratch_bytes / 2;
  Meeting meeting(t, b);
  for (Count at = 0, length = 0; (length = t.part_of(t.rank, at, chunk)) > 0; at += chunk) {
    const Count offset = t.starts[t.rank] + at;
    std::byte* sum = place(at, b.scratch + chunk);
    const std::byte* so_far = b.in + offset;
    for (int distance = 1; distance < t.ranks; ++distance, so_far = sum) {
      std::byte* landing = so_far == sum ? b.scratch : sum;
      meeting.pull(landing, t.after(distance), offset, length);
      t.combine(sum, so_far, landing, length);
    }
    finish(meeting, offset, sum, length);
  }
  meeting.end(true);
}

void direct_reduce_scatter(const NodeTask& t, NodeBuffers b) {
  reduce_in_chunks(
      t, b, [&](Count at, std::byte* /*spare*/) { return b.out + at; }, [](auto&... /*chunk*/) {});
}

void direct_allreduce(const NodeTask& t, NodeBuffers b) {
  reduce_in_chunks(
      t, b, [&](Count at, std::byte* /*spare*/) { return b.out + t.starts[t.rank] + at; },
      [&](Meeting& meeting, Count offset, const std::byte* sum, Count length) {
        for (int distance = 1; distance < t.ranks; ++distance)
          meeting.push(t.after(distance), offset, sum, length);
      });
}

void direct_reduce(const NodeTask& t, NodeBuffers b) {
  const bool is_root = t.rank == t.root;
  reduce_in_chunks(
      t, b,
      [&](Count at, std::byte* spare) { return is_root ? b.out + t.starts[t.rank] + at : spare; },
      [&](Meeting& meeting, Count offset, const std::byte* sum, Count length) {
        if (!is_root) meeting.push(t.root, offset, sum, length);
      });
}

}  // namespace

NodeRoutine single_copy_routine(Collective collective) {
  using enum Collective;
  return look_up<NodeRoutine>(collective, {{allreduce, direct_allreduce},
                                           {allgather, direct_exchange<false>},
                                           {alltoall, direct_exchange<true>},
                                           {bcast, direct_bcast},
                                           {gather, direct_gather},
                                           {reduce, direct_reduce},
                                           {reduce_scatter, direct_reduce_scatter},
                                           {scatter, direct_scatter}});
}

}  // namespace collscope
