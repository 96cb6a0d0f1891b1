// Ring reduce-scatter. Each block starts at its owner's successor, and collects every rank's
// operand on its way round to its owner.
//
// Source: Thakur, Rabenseifner and Gropp, IJHPCA 2005.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/reduce_scatter.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  as_reduce_scatter(b, [&](const Builder& ring, const Blocks& blocks) {
    return ring_reduce_scatter(ring, blocks, arguments["segment"]);
  });
}

const Registration registration{{
    .collective = Collective::reduce_scatter,
    .name = "ring",
    .summary = "each block travels round a ring",
    .rounds = (p - 1) * segments(n / p),
    .bytes = n * (p - 1) / p,
    .parameters = {segment_parameter("0")},
    .variant = Collective::reduce_scatter_block,
    .build = build,
}};

}  // namespace
}  // namespace collscope
