// What the collectives across nodes are composed of: calls within a node, calls between the nodes,
// and copies.
#pragma once

#include "shm/node_call.hpp"
#include "shm/sequence.hpp"

namespace collscope::shm {

/// Prepares this rank's part in a problem among one rank of each node, which `ranks` lists.
using PrepareBetween =
    std::function<std::unique_ptr<Prepared>(const Problem&, const std::vector<int>& ranks)>;

/// One rank's part in a call across nodes.
struct AcrossNodes {
  /// It holds the ranks of this rank's node, in their order.
  Node& node;
  const Call& call;
  const Problem& problem;
  const Placement& placement;
  int rank;
  const ShmChoice& choice;
  const PrepareBetween& prepare_between;
};

/// Only the start of a range matters to a call.
inline Range beyond(Range range, Count offset) {
  return range.slice(offset, 0);
}

/// Whether each node holds consecutive ranks.
bool has_consecutive_ranks(const Placement& placement);

class Composition {
 public:
  explicit Composition(const AcrossNodes& whole);

  /// Returns scratch that lasts from one stage to the next.
  Range reserve(Count count) { return sequence_->reserve(count); }
  Copies no_copies() const { return Copies(whole_.problem.element_bytes); }

  /// The node's routines notice by themselves where input and output are the same memory, so only a
  /// scatter that must not write the root's block is told that it works in place. `problem` needs
  /// no ranks and no element size.
  void within(Problem problem, Range input, Range output);
  /// Every rank comes here, and those among `ranks` take part.
  void between(const Problem& problem, const std::vector<int>& ranks, Range input, Range output);
  void reorder(Copies copies);
  /// `to` becomes `left` combined with `to`.
  void combine(Range to, Range left);

  std::unique_ptr<Prepared> finish() { return std::move(sequence_); }

 private:
  const AcrossNodes& whole_;
  bool has_been_between_ = false;
  std::unique_ptr<Sequence> sequence_;
};

}  // namespace collscope::shm
