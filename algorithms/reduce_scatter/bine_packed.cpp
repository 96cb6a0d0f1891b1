// Bine reduce-scatter, with each step's blocks copied into one message. It needs no extra volume
// for any number of ranks.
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
  as_reduce_scatter(b, by_blocks(bine_butterfly, Distance::doubling, Messages::packed));
}

const Registration registration{{
    .collective = Collective::reduce_scatter,
    .name = "bine_packed",
    .summary = "Bine, each step's blocks packed into one message",
    .rounds = lg(p) + extra(p),
    .bytes = n * (p - 1) / p,
    .variant = Collective::reduce_scatter_block,
    .build = build,
}};

}  // namespace
}  // namespace collscope
