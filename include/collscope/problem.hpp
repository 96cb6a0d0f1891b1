// One call of a collective, with nothing about who carries it out.
#pragma once

#include <vector>

#include <collscope/collective.hpp>
#include <collscope/range.hpp>

namespace collscope {

struct Problem {
  Collective collective = Collective::allreduce;
  int ranks = 1;
  /// Elements in the larger of one rank's input and output: the whole vector.
  Count count = 0;
  int element_bytes = 4;
  int root = 0;
  bool in_place = false;
  bool commutative = true;
  /// The caller's block lengths, where it gives them; empty means as even as possible.
  std::vector<Count> block_counts{};
  /// In alltoallv, rank s sends rank d a block as long as block s + d (modulo the ranks), so that
  /// each receives as much as it sends. Otherwise every rank sends d one as long as block d.
  bool rotates_blocks = true;
  /// If it is not empty, rank s of an alltoallv instead sends rank d `pair_counts[s][d]` elements.
  std::vector<std::vector<Count>> pair_counts{};
  /// If these are not empty, they are all that is known of an alltoallv: what one rank sends to
  /// each, and receives from each. Only that rank can work with the problem.
  std::vector<Count> sent_counts{};
  std::vector<Count> received_counts{};

  /// Cuts a range of `count` elements into one block per rank.
  Blocks blocks(Range whole) const;
};

/// Where one rank's data lies. In place, input and output lie in one buffer, as MPI defines it.
struct Layout {
  Range input;
  Range output;
  /// The lengths of the two buffers.
  Count input_extent = 0;
  Count output_extent = 0;
};

Layout layout_of(const Problem& problem, int rank);

/// The part of `sender`'s input that an alltoall sends to `receiver`. `blocks` is the problem's.
Range block_sent(const Problem& problem, const Blocks& blocks, int sender, int receiver);

/// Its length alone.
Count pair_count(const Problem& problem, const Blocks& blocks, int sender, int receiver);
/// Cuts `whole` into the blocks that `rank` sends in an alltoall, or into those that it receives.
Blocks sent_blocks(const Problem& problem, int rank, Range whole);
Blocks received_blocks(const Problem& problem, int rank, Range whole);

/// The problem without the private counts that MPI does not give this rank.
Problem as_known_to(const Problem& problem, int rank);

/// Which ranks share a node. Nodes are numbered in the order of their lowest ranks.
class Placement {
 public:
  /// Ranks with equal labels share a node.
  explicit Placement(const std::vector<int>& label_of_rank);
  /// Consecutive ranks share a node; the last node may be short.
  static Placement blocked(int ranks, int ranks_per_node);

  int ranks() const { return static_cast<int>(node_of_.size()); }
  int nodes() const { return static_cast<int>(members_.size()); }
  int node_of(int rank) const { return node_of_[rank]; }
  /// A rank's position among the members of its node.
  int local_rank(int rank) const { return local_rank_[rank]; }
  /// In ascending order.
  const std::vector<int>& members(int node) const { return members_[node]; }
  int fewest_members() const;
  /// Of some ranks, numbered as they are listed.
  Placement among(const std::vector<int>& ranks) const;

 private:
  std::vector<int> node_of_;
  std::vector<int> local_rank_;
  std::vector<std::vector<int>> members_;
};

}  // namespace collscope
