// Circulant reduce-scatter. Each step halves the blocks that a rank holds, rounding up, so any
// number of ranks takes the least rounds and bytes.
//
// Source: Träff; see patterns/circulant.hpp.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/circulant.hpp>
#include <collscope/patterns/reduce_scatter.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  as_reduce_scatter(b, circulant_reduce_scatter);
}

const Registration registration{{
    .collective = Collective::reduce_scatter,
    .name = "circulant",
    .summary = "halves the blocks on a circulant graph, with no folding",
    .rounds = lg(p),
    .bytes = n * (p - 1) / p,
    .variant = Collective::reduce_scatter_block,
    .build = build,
}};

}  // namespace
}  // namespace collscope
