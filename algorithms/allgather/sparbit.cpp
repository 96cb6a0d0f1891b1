// Sparbit. Every block spreads along a binomial tree of its own with halving distances, so the most
// data travels the shortest way. Blocks land in place, one message each.
//
// Source: Loch and Koslovski, SBAC-PAD 2021.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/butterfly.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& /*arguments*/) {
  const int size = b.size();
  const int r = b.rank();
  const Blocks out = b.blocks(b.output());
  b.copy(out[r], b.input());
  for (int distance = (1 << ceil_log2(size)) / 2; distance >= 1; distance /= 2) {
    // A rank holds the blocks of the ranks that are a multiple of twice the distance behind it.
    StepBuilder step = b.step();
    for (int behind = 0; behind + distance < size; behind += 2 * distance) {
      step.send(wrap(r + distance, size), out[wrap(r - behind, size)])
          .recv(wrap(r - distance, size), out[wrap(r - distance - behind, size)]);
    }
  }
}

const Registration registration{{
    .collective = Collective::allgather,
    .name = "sparbit",
    .summary = "a distance-halving binomial tree for every block",
    .rounds = lg(p),
    .bytes = n * (p - 1) / p,
    .variant = Collective::allgatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
