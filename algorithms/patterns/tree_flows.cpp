#include <algorithm>
#include <numeric>

#include <collscope/patterns/tree_flows.hpp>

namespace collscope {
namespace {

// Collects the blocks of a rank's subtree, in the subtree's order, and passes them up.
void gather_below_root(const Builder& b, const Tree& tree, Range own) {
  const std::vector<int> members = tree.subtree(b.rank());
  const int size = static_cast<int>(members.size());
  const Blocks all = b.blocks({Buffer::output, 0, b.problem().count});
  std::vector<Count> lengths(size);
  std::ranges::transform(members, lengths.begin(), [&](int member) {
    return all[(member + b.problem().root) % b.size()].count;
  });
  const Blocks held(size == 1 ? own : b.scratch(std::reduce(lengths.begin(), lengths.end())),
                    lengths);
  const auto place_of = [&](int rank) {
    return static_cast<int>(std::ranges::find(members, rank) - members.begin());
  };
  b.copy(held[place_of(b.rank())], own);
  for (const std::vector<int>& children : tree.children_by_step(b.rank())) {
    StepBuilder step = b.step();
    for (const int child : children) {
      const std::vector<int> below = tree.subtree(child);
      step.recv(child, held.run(place_of(below[0]), static_cast<int>(below.size())));
    }
  }
  b.step().send(tree.parent(b.rank()), held.whole());
}

// A subtree that is not one run of the root's buffer arrives in scratch and is sorted from there.
void gather_at_root(const Builder& b, const Tree& tree, Range own, const Blocks& all) {
  const auto block_of = [&](int rank) { return all[(rank + b.problem().root) % b.size()]; };
  b.copy(block_of(0), own);
  for (const std::vector<int>& children : tree.children_by_step(0)) {
    StepBuilder step = b.step();
    for (const int child : children) {
      std::vector<Range> blocks;
      for (const int member : tree.subtree(child)) blocks.push_back(block_of(member));
      const std::vector<Range> runs = coalesce(blocks);
      const Range message = runs.size() == 1 ? runs[0] : b.scratch(total_count(runs));
      step.recv(child, message);
      Count unpacked = 0;
      for (const Range& run : runs) {
        step.copy(run, message.slice(unpacked, run.count));
        unpacked += run.count;
      }
    }
  }
}

void gather(const Builder& b, const Tree& tree, Range own, Range whole) {
  const Builder rooted = b.from_root();
  if (rooted.rank() == 0) {
    gather_at_root(rooted, tree, own, b.blocks(whole));
  } else {
    gather_below_root(rooted, tree, own);
  }
}

}  // namespace

void tree_reduce(const Builder& b, const Tree& tree, Range work) {
  for (const std::vector<int>& children : tree.children_by_step(b.rank())) {
    StepBuilder step = b.step();
    for (const int child : children) step.recv_reduce(child, work, Order::own_first);
  }
  if (b.rank() != tree.root()) b.step().send(tree.parent(b.rank()), work);
}

void tree_bcast(const Builder& b, const Tree& tree, Range work) {
  b.backwards([&] { tree_reduce(b, tree, work); });
}

void pipelined_reduce(const Builder& b, const Tree& tree, Range work, Count segment_bytes) {
  const Count length = b.segment_count(segment_bytes);
  const Count segments = (work.count + length - 1) / length;
  const std::vector<int> children = tree.children(b.rank());
  // All ranks count the same ticks, so that pipelines can run concurrently. The deepest ranks
  // send their first segment at tick 0, and each level above starts one tick later.
  const int first_send = tree.height() - tree.depth(b.rank());
  for (Count tick = 0; tick < tree.height() + segments - 1; ++tick) {
    StepBuilder step = b.step();
    const Count sent = tick - first_send;
    if (b.rank() != tree.root()) step.send(tree.parent(b.rank()), segment_of(work, length, sent));
    for (const int child : children) {
      step.recv_reduce(child, segment_of(work, length, sent + 1), Order::own_first);
    }
  }
}

void pipelined_bcast(const Builder& b, const Tree& tree, Range work, Count segment_bytes) {
  b.backwards([&] { pipelined_reduce(b, tree, work, segment_bytes); });
}

void two_tree_reduce(const Builder& b, const std::array<Tree, 2>& trees, Range work,
                     Count segment_bytes) {
  const Blocks halves(work, 2);
  b.concurrently(
      2, [&](int lane) { pipelined_reduce(b, trees.at(lane), halves[lane], segment_bytes); });
}

void gather_within_vector(const Builder& b, const Tree& tree, const BlockOf& block_of) {
  for (const std::vector<int>& children : tree.children_by_step(b.rank())) {
    StepBuilder step = b.step();
    for (const int child : children) {
      for (const Range& run : runs_of(tree.subtree(child), block_of)) step.recv(child, run);
    }
  }
  if (b.rank() == tree.root()) return;
  StepBuilder step = b.step();
  for (const Range& run : runs_of(tree.subtree(b.rank()), block_of)) {
    step.send(tree.parent(b.rank()), run);
  }
}

void tree_gather(const Builder& b, const Tree& tree) {
  gather(b, tree, b.input(), b.output());
}

void tree_scatter(const Builder& b, const Tree& tree) {
  b.backwards([&] { gather(b, tree, b.output(), b.input()); });
}

}  // namespace collscope
