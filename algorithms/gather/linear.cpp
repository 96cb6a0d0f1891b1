// Linear gather: every block is one message between its rank and the root, all at once.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/tree_flows.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  tree_gather(b, flat_tree(b.size()));
}

const Registration registration{{
    .collective = Collective::gather,
    .name = "linear",
    .summary = "one message between the root and every rank",
    .rounds = 1,
    .bytes = n * (p - 1) / p,
    .variant = Collective::gatherv,
    .uses_own_counts = true,
    .build = build,
}};

}  // namespace
}  // namespace collscope
