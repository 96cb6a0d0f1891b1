// Trees: ranks form a heap below the root, and pieces flow up or down it in a pipeline. An outbox
// is read by at most `fan` ranks, and a rank reads at most `fan` outboxes, at the price of log(fan,
// p) transfers in a row.
#include "shm/routines.hpp"

namespace collscope::shm {
namespace {

struct Heap {
  explicit Heap(const NodeTask& t) : root(t.root), ranks(t.ranks) {
    const int place = (t.rank - root + ranks) % ranks;
    parent = place == 0 ? -1 : rank_at((place - 1) / t.fan);
    first_child = static_cast<int>(std::min<Count>(Count{place} * t.fan + 1, ranks));
    end_child = std::min(first_child + t.fan, ranks);
  }
  int rank_at(int place) const { return (place + root) % ranks; }

  int root;
  int ranks;
  int parent;
  // These two are places in the heap, not ranks.
  int first_child;
  int end_child;
};

// A barrier is the same flow, with one empty piece.
template <class Action>
void for_each_piece(const NodeTask& t, Action action) {
  for (Count at = 0; at == 0 || at < t.bytes; at += t.piece) {
    const Epoch epoch = t.node.open(std::min(t.piece, t.bytes - at));
    action(epoch, at);
    t.node.close(epoch);
  }
}

void tree_reduce(const NodeTask& t, NodeBuffers b) {
  const Heap heap(t);
  for_each_piece(t, [&](const Epoch& epoch, Count at) {
    std::byte* sum = heap.parent < 0 ? b.out + at : t.node.claim(epoch);
    const std::byte* so_far = b.in + at;
    for (int child = heap.first_child; child < heap.end_child; ++child, so_far = sum) {
      const std::byte* part = t.node.receive(epoch, heap.rank_at(child));
      if (epoch.bytes > 0) t.combine(sum, so_far, part, epoch.bytes);
    }
    if (so_far != sum && epoch.bytes > 0) t.node.stage(sum, so_far, epoch.bytes);
    if (heap.parent >= 0) t.node.publish(epoch);
  });
}

void tree_bcast(const NodeTask& t, NodeBuffers b) {
  const Heap heap(t);
  for_each_piece(t, [&](const Epoch& epoch, Count at) {
    const std::byte* piece = heap.parent < 0 ? b.in + at : t.node.receive(epoch, heap.parent);
    if (heap.first_child < heap.end_child) {
      std::byte* cells = t.node.claim(epoch);
      if (epoch.bytes > 0) t.node.stage(cells, piece, epoch.bytes);
      t.node.publish(epoch);
    }
    if (heap.parent >= 0) t.deliver(b.out + at, piece, epoch.bytes);
  });
}

void tree_allreduce(const NodeTask& t, NodeBuffers b) {
  tree_reduce(t, b);
  tree_bcast(t, {b.out, b.out, b.scratch});
}

}  // namespace

NodeRoutine tree_routine(Collective collective) {
  if (collective == Collective::bcast) return tree_bcast;
  return collective == Collective::reduce ? tree_reduce : tree_allreduce;
}

}  // namespace collscope::shm
