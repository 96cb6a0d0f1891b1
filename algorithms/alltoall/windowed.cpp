// Pairwise exchange with a window of steps under way at once. A wide window hides latency; a narrow
// one spares a tapered network.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/alltoall.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  direct_alltoall(b, shifted_turns(b), arguments["window"]);
}

const Registration registration{{
    .collective = Collective::alltoall,
    .name = "windowed",
    .summary = "several peers at a time",
    .rounds = ceil((p - 1) / parameter("window")),
    .bytes = n * (p - 1) / p,
    .parameters = {window_parameter(4)},
    .variant = Collective::alltoallv,
    .uses_own_counts = true,
    .build = build,
}};

}  // namespace
}  // namespace collscope
