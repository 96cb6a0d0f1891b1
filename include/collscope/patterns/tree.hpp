// The shapes of trees. tree_flows.hpp moves data along them.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include <collscope/patterns/butterfly.hpp>

namespace collscope {

/// Cheap to copy: copies share their nodes until one of them is changed.
class Tree {
 public:
  /// Holds only the root at first.
  Tree(int size, int root);
  /// Adds `child` below `parent`, which serves it at `step` of a bcast. Link in order of steps.
  void link(int parent, int child, int step);

  int root() const { return root_; }
  int height() const { return height_; }
  bool contains(int rank) const { return rank == root_ || node(rank).parent >= 0; }
  int parent(int rank) const { return node(rank).parent; }
  int depth(int rank) const { return node(rank).depth; }
  std::vector<int> children(int rank) const;
  /// The children grouped by step, with the last of a bcast first: the order of a reduce.
  std::vector<std::vector<int>> children_by_step(int rank) const;
  /// `rank` and its descendants. Each child's subtree is one run of the list, and a subtree that
  /// is an arc of the ring of ranks is listed in ring order.
  std::vector<int> subtree(int rank) const;
  bool is_in_subtree(int rank, int top) const;

 private:
  struct Node {
    int parent = -1;
    int depth = 0;
    int step = 0;
    int last_child = -1;
    int previous_sibling = -1;
  };
  const Node& node(int rank) const { return (*nodes_)[rank]; }

  std::shared_ptr<std::vector<Node>> nodes_;
  int root_;
  int height_ = 0;
};

// All but the last are rooted at 0.

/// Every step multiplies the ranks reached by `radix`; 2 gives the binomial tree. With halving
/// distances every subtree is a run of consecutive ranks.
Tree knomial_tree(int size, int radix, Distance distance);
inline Tree binomial_tree(int size, Distance distance) {
  return knomial_tree(size, 2, distance);
}
/// The root serves all others at once.
Tree flat_tree(int size);
/// Filled level by level, with `radix` children a rank; 1 gives a chain.
Tree complete_tree(int size, int radix);

/// Two binary trees such that no rank has children in both (Sanders, Speck and Träff, 2009).
/// With `shared_root` both hang below rank 0; otherwise each has a root of its own.
std::array<Tree, 2> double_binary_tree(int size, bool shared_root);

}  // namespace collscope
