// Circulant bcast. Each segment spreads along a tree of its own, and the trees fit together so that
// no rank sends or receives twice in a round. No bcast of that many segments takes fewer rounds.
//
// Source: Träff; see patterns/circulant.hpp.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/circulant.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  b.backwards([&] { circulant_reduce(b.from_root(), b.output(), arguments["segment"]); });
}

const Registration registration{{
    .collective = Collective::bcast,
    .name = "circulant",
    .summary = "segments pipelined on a circulant graph, in the least rounds",
    .rounds = segments(n) - 1 + lg(p),
    .bytes = n + (lg(p) - 1) * n / segments(n),
    .parameters = {segment_parameter("64KiB")},
    .build = build,
}};

}  // namespace
}  // namespace collscope
