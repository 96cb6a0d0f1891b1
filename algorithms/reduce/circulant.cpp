// Circulant reduce, the reverse of the bcast. Each segment is reduced along a tree of its own.
//
// Source: Träff; see patterns/circulant.hpp.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/circulant.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  circulant_reduce(b.from_root(), b.working_copy(), arguments["segment"]);
}

const Registration registration{{
    .collective = Collective::reduce,
    .name = "circulant",
    .summary = "segments pipelined on a circulant graph, in the least rounds",
    .rounds = segments(n) - 1 + lg(p),
    .bytes = n + (lg(p) - 1) * n / segments(n),
    .parameters = {segment_parameter("64KiB")},
    .build = build,
}};

}  // namespace
}  // namespace collscope
