// Pairwise exchange. At step k a rank sends to the rank k ahead and receives from the rank k
// behind.
//
// Source: Thakur, Rabenseifner and Gropp, IJHPCA 2005.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/alltoall.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  direct_alltoall(b, shifted_turns(b), 1);
}

const Registration registration{{
    .collective = Collective::alltoall,
    .name = "pairwise",
    .summary = "one peer at a time",
    .rounds = p - 1,
    .bytes = n * (p - 1) / p,
    .variant = Collective::alltoallv,
    .uses_own_counts = true,
    .build = build,
}};

}  // namespace
}  // namespace collscope
