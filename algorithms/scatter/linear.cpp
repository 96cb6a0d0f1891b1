// Linear scatter: every block is one message between its rank and the root, all at once.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/tree_flows.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  tree_scatter(b, flat_tree(b.size()));
}

const Registration registration{{
    .collective = Collective::scatter,
    .name = "linear",
    .summary = "one message between the root and every rank",
    .rounds = 1,
    .bytes = n * (p - 1) / p,
    .variant = Collective::scatterv,
    .uses_own_counts = true,
    .build = build,
}};

}  // namespace
}  // namespace collscope
