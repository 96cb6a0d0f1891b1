#include "shm/tuning.hpp"

#include "cpu/copy.hpp"
#include "shm/node.hpp"

namespace collscope::shm {

bool can_copy_once(const Problem& problem) {
  return !problem.in_place || (problem.collective != Collective::alltoall &&
                               base_of(problem.collective) != Collective::reduce_scatter);
}

// The bounds for two ranks are measured. Those for more follow from counting the lines that a rank
// reads: p n for flat, 2 n for partitioned, and fan n on each level of a tree.
ShmForm best_form(const Problem& problem, bool has_cross_memory) {
  constexpr int most_flat_ranks = 16;
  const Count bytes = problem.count * problem.element_bytes;
  const Count block = bytes / problem.ranks;
  const ShmForm for_short = problem.ranks > most_flat_ranks ? ShmForm::tree : ShmForm::flat;
  switch (problem.collective) {
    case Collective::reduce:
      if (problem.ranks == 2) return ShmForm::flat;
      [[fallthrough]];
    case Collective::allreduce:
      return bytes * problem.ranks > 16 << 10 && block >= cache_line_bytes ? ShmForm::partitioned
                                                                           : for_short;
    case Collective::scan:
    case Collective::exscan:
      return problem.ranks > 4 && bytes * problem.ranks > 64 << 10 && block >= cache_line_bytes
                 ? ShmForm::partitioned
                 : ShmForm::flat;
    case Collective::barrier:
      return for_short;
    case Collective::gather:
    case Collective::scatter:
      // The kernel copies more slowly than the root would, but all ranks copy at once.
      return has_cross_memory && problem.ranks >= 4 && block >= 64 << 10 ? ShmForm::single_copy
                                                                         : ShmForm::flat;
    default:
      return ShmForm::flat;
  }
}

// Where data flows one way, the reader idles for the first piece, so that is shorter. The ranks
// must agree on it, so it cannot depend on private counts.
Count usual_piece_bytes(const Problem& problem, ShmForm form) {
  const Collective collective = problem.collective;
  const bool flows_one_way =
      form == ShmForm::tree ||
      (form == ShmForm::flat && (has_root(collective) || is_scan(collective)));
  if (!flows_one_way) return Node::most_epoch_bytes;
  const Count piece =
      has_private_counts(collective)
          ? 32 << 10
          : std::clamp<Count>(problem.count * problem.element_bytes / 8, 8 << 10, 32 << 10);
  // A scatter's piece is shared out among the other ranks.
  const int shares = base_of(collective) == Collective::scatter ? problem.ranks - 1 : 1;
  return std::min(piece * shares, Node::most_epoch_bytes);
}

// Below this, streaming measured up to 70% slower; above it, up to 40% faster. A reduction in place
// writes lines that it has just read, and there streaming measured 30% slower at 24 MiB.
bool should_stream(const Problem& problem) {
  constexpr int most_ranks_on_a_cache = 8;
  if (problem.in_place && !has_blocks(problem.collective)) return false;
  const Count vectors =
      has_blocks(problem.collective) ? 2 : std::min(problem.ranks, most_ranks_on_a_cache);
  return problem.count * problem.element_bytes * vectors >= cpu::last_cache_bytes();
}

std::string usual_between(Collective collective, Count bytes) {
  const bool is_short = bytes <= 16 << 10;
  switch (collective) {
    case Collective::allreduce:
      // With bine_latency, the nodes' sums could differ in their last bits.
      return is_short ? "ref/recursive_doubling" : "ref/bine_bandwidth";
    case Collective::bcast:
    case Collective::reduce:
      return is_short ? "ref/bine_latency" : "ref/bine_bandwidth";
    case Collective::allgather:
    case Collective::reduce_scatter:
      return "ref/bine_packed";
    case Collective::allgatherv:
    case Collective::reduce_scatter_block:
      return "ref/circulant";
    case Collective::scan:
    case Collective::exscan:
      return is_short ? "ref/recursive_doubling" : "ref/chain";
    case Collective::alltoall:
    case Collective::alltoallv:
      return is_short ? "ref/bruck" : "ref/pairwise";
    case Collective::barrier:
      return "ref/dissemination";
    default:
      return is_short ? "ref/bine" : "ref/linear";
  }
}

}  // namespace collscope::shm
