// Circulant allgather, the reverse of the reduce-scatter. It takes the rounds of Bruck's, but
// blocks land in place, so nothing is rotated at the end.
//
// Source: Träff; see patterns/circulant.hpp.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/circulant.hpp>
#include <collscope/patterns/reduce_scatter.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  as_allgather(b, circulant_reduce_scatter);
}

const Registration registration{{
    .collective = Collective::allgather,
    .name = "circulant",
    .summary = "doubles the blocks on a circulant graph, with no copying",
    .rounds = lg(p),
    .bytes = n * (p - 1) / p,
    .variant = Collective::allgatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
