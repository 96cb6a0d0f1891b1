#include "measure/expectation.hpp"

#include <algorithm>

#include "model/block_matrix.hpp"

namespace collscope::measure {
namespace {

// The range holds the data of `rank` from its element `first` on.
struct SourceRange {
  Range range;
  int rank;
  Count first;
};

std::vector<SourceRange> output_sources(const Call& call, int rank, const Range& output) {
  if (output.empty()) return {};
  const Problem problem = call.problem();
  const Blocks blocks = problem.blocks({Buffer::input, 0, call.count});
  switch (base_of(call.collective)) {
    case Collective::allreduce:
    case Collective::reduce:
      return {{output, ExactData::all_ranks, 0}};
    case Collective::reduce_scatter:
      return {{output, ExactData::all_ranks, blocks[rank].offset}};
    case Collective::scan:
      return {{output, ExactData::first_ranks(rank + 1), 0}};
    case Collective::exscan:
      if (rank == 0) return {};  // MPI leaves it undefined
      return {{output, ExactData::first_ranks(rank), 0}};
    case Collective::pingpong:
      return {{output, call.ranks - 1 - rank, 0}};
    case Collective::sendrecv:
      return {{output, (rank + call.ranks - 1) % call.ranks, 0}};
    case Collective::stream:
    case Collective::put:
    case Collective::bcast:
      return {{output, call.root, 0}};
    case Collective::get:
      return {{output, call.ranks - 1, 0}};
    case Collective::accumulate:
      return {{output, ExactData::first_ranks(2), 0}};
    case Collective::spmm:
      return {};
    case Collective::scatter:
      return {{output, call.root, blocks[rank].offset}};
    default:
      break;
  }
  const bool is_alltoall = base_of(call.collective) == Collective::alltoall;
  std::vector<SourceRange> sources(call.ranks);
  Count received = 0;
  for (int source = 0; source < call.ranks; ++source) {
    const Range sent = is_alltoall ? block_sent(problem, blocks, source, rank)
                                   : Range{Buffer::input, 0, blocks[source].count};
    sources[source] = {output.slice(received, sent.count), source, sent.offset};
    received += sent.count;
  }
  return sources;
}

}  // namespace

Expectation::Expectation(const Call& call, int rank, const ExactData& data, Count output_shift) {
  const Layout layout = layout_of(call.problem(), rank);
  // An accumulate's target stands in for rank 1, since the first ranks' reduction is known.
  const int owner = call.collective == Collective::accumulate ? std::min(rank, 1) : rank;
  input = {layout.input, data.pattern(owner, 0, layout.input.count)};
  output_origin = layout.output.offset + output_shift;
  for (auto [range, source, first] : output_sources(call, rank, layout.output)) {
    range.offset += output_shift;
    if (!range.empty()) outputs.push_back({range, data.pattern(source, first, range.count)});
  }
  if (call.collective != Collective::spmm) return;
  for (Count block = 0; block < call.count / BlockMatrix::block_count; ++block) {
    for (int position = 0; position < BlockMatrix::tiles_in_row; ++position) {
      const int source = BlockMatrix::tile(call, rank, block, position).rank;
      if (!operands.contains(source)) operands[source] = data.pattern(source, 0, call.count);
    }
  }
}

}  // namespace collscope::measure
