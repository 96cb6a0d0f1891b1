// Ring allgather. In each step a rank passes on the block that it received in the last.
//
// Source: Thakur, Rabenseifner and Gropp, IJHPCA 2005.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/reduce_scatter.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  as_allgather(b, [&](const Builder& ring, const Blocks& blocks) {
    return ring_reduce_scatter(ring, blocks, arguments["segment"]);
  });
}

const Registration registration{{
    .collective = Collective::allgather,
    .name = "ring",
    .summary = "each block travels round a ring",
    .rounds = (p - 1) * segments(n / p),
    .bytes = n * (p - 1) / p,
    .parameters = {segment_parameter("0")},
    .variant = Collective::allgatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
