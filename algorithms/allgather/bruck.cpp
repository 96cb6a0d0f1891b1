// Bruck's allgather with radix k. A rank holds the blocks from its own onwards, and at each step
// fetches k - 1 times as many from the ranks ahead. A last copy rotates them into place.
//
// Source: Bruck, Ho, Kipnis, Upfal and Weathersby, IEEE TPDS 1997.
#include <algorithm>

#include <collscope/algorithm.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  const int size = b.size();
  const int r = b.rank();
  const Count radix = arguments["radix"];
  const Blocks out = b.blocks(b.output());
  std::vector<Count> lengths(size);
  for (int k = 0; k < size; ++k) lengths[k] = out[wrap(r + k, size)].count;
  const Blocks held(b.scratch(b.output().count), lengths);
  b.copy(held[0], b.input());
  for (Count have = 1; have < size; have *= radix) {
    StepBuilder step = b.step();
    for (Count distance = have; distance < std::min<Count>(size, have * radix); distance += have) {
      const int blocks = static_cast<int>(std::min(have, size - distance));
      step.send(wrap(r - distance, size), held.run(0, blocks))
          .recv(wrap(r + distance, size), held.run(static_cast<int>(distance), blocks));
    }
  }
  b.step()
      .copy(out.run(r, size - r), held.run(0, size - r))
      .copy(out.run(0, r), held.run(size - r, r));
}

const Registration registration{{
    .collective = Collective::allgather,
    .name = "bruck",
    .summary = "k-Bruck: multiplies what it holds by the radix at each step",
    .rounds = log(parameter("radix"), p),
    .bytes = n * (p - 1) / p,
    .parameters = {radix_parameter(2)},
    .variant = Collective::allgatherv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
