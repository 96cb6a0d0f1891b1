// Circulant allreduce: the reduce-scatter, and then its reverse. Any number of ranks moves the
// bytes of a ring in the rounds of a butterfly.
//
// Source: Träff; see patterns/circulant.hpp.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/circulant.hpp>
#include <collscope/patterns/reduce_scatter.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  const Range work = b.working_copy();
  there_and_back(b, [&] { circulant_reduce_scatter(b, b.blocks(work)); });
}

const Registration registration{{
    .collective = Collective::allreduce,
    .name = "circulant",
    .summary = "reduce-scatter and allgather on a circulant graph",
    .rounds = 2 * lg(p),
    .bytes = 2 * n * (p - 1) / p,
    .same_bits = true,
    .build = build,
}};

}  // namespace
}  // namespace collscope
