#include <algorithm>
#include <bit>

#include <collscope/builder.hpp>
#include <collscope/patterns/tree.hpp>

#include "remembered.hpp"

namespace collscope {
namespace {

// The in-order binary tree on labels 1 ... `labels`: a label stands as high as it has trailing
// zero bits, so the odd ones are the leaves. This hangs the subtree of `label` below `parent`.
void link_in_order(Tree& tree, int parent, int label, int labels,
                   const std::function<int(int)>& rank_of) {
  if (label <= labels) {
    if (rank_of(label) != parent) tree.link(parent, rank_of(label), 0);
    parent = rank_of(label);
  }
  const int reach = (label & -label) / 2;
  if (reach == 0) return;
  link_in_order(tree, parent, label - reach, labels, rank_of);
  if (label < labels) link_in_order(tree, parent, label + reach, labels, rank_of);
}

Tree make_knomial_tree(int size, int radix, Distance distance) {
  std::vector<Count> distances;
  for (Count d = 1; d < size; d *= radix) distances.push_back(d);
  const bool halving = distance == Distance::halving;
  if (halving) std::ranges::reverse(distances);

  Tree tree(size, 0);
  int step = 0;
  for (const Count d : distances) {
    // Reached so far: the multiples of the last distance, or all ranks below this one.
    const Count stride = halving ? d * radix : 1;
    for (Count parent = 0; parent < (halving ? size : d); parent += stride) {
      for (Count child = parent + d; child < std::min<Count>(size, parent + d * radix);
           child += d) {
        tree.link(static_cast<int>(parent), static_cast<int>(child), step);
      }
    }
    ++step;
  }
  return tree;
}

Tree make_complete_tree(int size, int radix) {
  Tree tree(size, 0);
  for (int rank = 1; rank < size; ++rank) tree.link((rank - 1) / radix, rank, 0);
  return tree;
}

std::array<Tree, 2> make_double_binary_tree(int size, bool shared_root) {
  const int first = shared_root ? 1 : 0;
  const int labels = size - first;
  const int top = static_cast<int>(std::bit_floor(static_cast<unsigned>(labels)));
  // Shifting the ranks by one swaps the leaves with the inner nodes.
  const auto shifted_by = [&](int shift) {
    const auto rank_of = [&](int label) { return first + wrap(label - 1 - shift, labels); };
    Tree tree(size, shared_root ? 0 : rank_of(top));
    if (labels > 0) link_in_order(tree, tree.root(), top, labels, rank_of);
    return tree;
  };
  return {shifted_by(0), shifted_by(1)};
}

}  // namespace

Tree::Tree(int size, int root) : nodes_(std::make_shared<std::vector<Node>>(size)), root_(root) {}

void Tree::link(int parent, int child, int step) {
  if (nodes_.use_count() > 1) nodes_ = std::make_shared<std::vector<Node>>(*nodes_);
  Node& above = nodes_->at(parent);
  nodes_->at(child) = {parent, above.depth + 1, step, -1, above.last_child};
  above.last_child = child;
  height_ = std::max(height_, above.depth + 1);
}

std::vector<int> Tree::children(int rank) const {
  std::vector<int> found;
  for (int child = node(rank).last_child; child >= 0; child = node(child).previous_sibling) {
    found.push_back(child);
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<std::vector<int>> Tree::children_by_step(int rank) const {
  std::vector<std::vector<int>> groups;
  for (const int child : children(rank)) {
    if (groups.empty() || node(groups.back()[0]).step != node(child).step) {
      groups.emplace_back();
    }
    groups.back().push_back(child);
  }
  std::ranges::reverse(groups);
  return groups;
}

std::vector<int> Tree::subtree(int rank) const {
  const int size = static_cast<int>(nodes_->size());
  std::vector<int> parts = children(rank);
  parts.push_back(rank);
  // By signed distance round the ring.
  std::ranges::sort(parts, {}, [&](int part) { return wrap(part - rank + size / 2, size); });
  std::vector<int> members;
  for (const int part : parts) {
    const std::vector<int> below = part == rank ? std::vector{rank} : subtree(part);
    members.insert(members.end(), below.begin(), below.end());
  }
  return members;
}

bool Tree::is_in_subtree(int rank, int top) const {
  while (depth(rank) > depth(top)) rank = parent(rank);
  return rank == top;
}

Tree knomial_tree(int size, int radix, Distance distance) {
  return remembered<make_knomial_tree>(size, radix, distance);
}

Tree flat_tree(int size) {
  return complete_tree(size, size);
}

Tree complete_tree(int size, int radix) {
  return remembered<make_complete_tree>(size, radix);
}

std::array<Tree, 2> double_binary_tree(int size, bool shared_root) {
  return remembered<make_double_binary_tree>(size, shared_root);
}

}  // namespace collscope
