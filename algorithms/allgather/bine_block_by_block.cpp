// Bine allgather, the reverse of the reduce-scatter, with one message for every block. It needs no
// copy and no extra volume for any number of ranks.
//
// Source: De Sensi et al., SC'25.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/bine.hpp>
#include <collscope/patterns/butterfly_flows.hpp>
#include <collscope/patterns/reduce_scatter.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  as_allgather(b, by_blocks(bine_butterfly, Distance::doubling, Messages::per_block));
}

const Registration registration{{
    .collective = Collective::allgather,
    .name = "bine_block_by_block",
    .summary = "Bine, one message per block",
    .rounds = lg(p) + extra(p),
    .bytes = n * (p - 1) / p,
    .variant = Collective::allgatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
