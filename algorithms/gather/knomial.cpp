// K-nomial gather: a binomial tree in which a rank serves radix - 1 children at each step.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/tree_flows.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  tree_gather(b, knomial_tree(b.size(), static_cast<int>(arguments["radix"]), Distance::halving));
}

const Registration registration{{
    .collective = Collective::gather,
    .name = "knomial",
    .summary = "k-nomial tree",
    .rounds = log(parameter("radix"), p),
    .bytes = n * (p - 1) / p,
    .parameters = {radix_parameter(4)},
    .variant = Collective::gatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
