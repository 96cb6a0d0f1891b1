// Bine gather. Each edge of the distance-halving Bine tree carries the blocks of the subtree below
// it, which for a power of two is an arc of the ring.
//
// Source: De Sensi et al., SC'25.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/bine.hpp>
#include <collscope/patterns/tree_flows.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  tree_gather(b, bine_tree(b.size(), Distance::halving));
}

const Registration registration{{
    .collective = Collective::gather,
    .name = "bine",
    .summary = "Bine tree",
    .rounds = lg(p) + extra(p),
    .bytes = n * (p - 1) / p,
    .variant = Collective::gatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
