// Binomial gather. Each edge carries the blocks of the subtree below it, a run of consecutive
// ranks.
//
// Source: Thakur, Rabenseifner and Gropp, IJHPCA 2005.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/tree_flows.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  tree_gather(b, binomial_tree(b.size(), Distance::halving));
}

const Registration registration{{
    .collective = Collective::gather,
    .name = "binomial",
    .summary = "binomial tree",
    .rounds = lg(p),
    .bytes = n * (p - 1) / p,
    .variant = Collective::gatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
