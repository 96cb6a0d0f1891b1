// Recursive halving. Both the vector and the distance halve at each step, which leaves every rank
// with its own block and so needs no extra send. Other rank counts fold to a power of two.
//
// Source: Thakur, Rabenseifner and Gropp, IJHPCA 2005.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/butterfly_flows.hpp>
#include <collscope/patterns/reduce_scatter.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  as_reduce_scatter(b, by_extra_send(xor_butterfly, Distance::halving));
}

const Registration registration{{
    .collective = Collective::reduce_scatter,
    .name = "recursive_halving",
    .summary = "halves the vector at distances p/2, p/4, ...",
    .rounds = lg(p) + extra(p),
    .bytes = n * (p - 1) / p + 2 * n * extra(p),
    .variant = Collective::reduce_scatter_block,
    .build = build,
}};

}  // namespace
}  // namespace collscope
