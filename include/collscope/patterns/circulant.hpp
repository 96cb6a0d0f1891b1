// Circulant graphs, in which every rank is joined to those a few fixed skips ahead and behind. The
// skips come from halving the number of ranks and rounding up, so no rank count needs folding.
//
// Source: Träff, "Optimal, Non-pipelined Reduce-scatter and Allreduce Algorithms" (2025), and arXiv
// 2407.18004 for the broadcast.
#pragma once

#include <collscope/patterns/exchange.hpp>

namespace collscope {

/// In ascending order from 1, and then `size` itself: 1, 2, 3, 5, 9, 17.
std::vector<int> circulant_skips(int size);

/// For each skip, the block that `rank` receives over it in the first cycle of a broadcast from
/// rank 0. A negative block stands for none, and each later cycle adds the number of skips.
std::vector<int> circulant_receives(int size, int rank);

/// Takes lg(p) steps, in which each rank sends p - 1 blocks. The operator must commute.
Range circulant_reduce_scatter(const Builder& b, const Blocks& blocks);

/// Combines every rank's `work` into rank 0's, in m equal segments and m - 1 + lg(p) steps, in each
/// of which a rank sends at most one segment and receives at most one. Backwards, it is a bcast.
void circulant_reduce(const Builder& b, Range work, Count segment_bytes);

}  // namespace collscope
