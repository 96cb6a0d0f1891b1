// Bine alltoall for small vectors. At each step a rank hands its peer every block whose destination
// the Bine reduce-scatter would send there. With an odd number of ranks, the last swaps its blocks
// directly.
//
// Source: De Sensi et al., SC'25.
#include <algorithm>

#include <collscope/algorithm.hpp>
#include <collscope/patterns/alltoall.hpp>
#include <collscope/patterns/bine.hpp>

namespace collscope {
namespace {

using namespace cost;

void swap_with_last_rank(const Builder& b) {
  const int last = b.size() - 1;
  if (b.rank() == last) return direct_alltoall(b, shifted_turns(b), last);
  const Range own = apart_from_output(b, b.sent_blocks(b.input())[last]);
  b.step().send(last, own).recv(last, b.received_blocks(b.output())[last]);
}

void build(const Builder& b, const Arguments& /*arguments*/) {
  const Butterfly butterfly = bine_butterfly(b.size(), Distance::doubling);
  const int size = butterfly.size;
  const int r = b.rank();
  if (r < size) {
    // Odd ranks see the ring mirrored, which makes every rank look like rank 0.
    Relay relay(b, size,
                [&](int offset) { return wrap(r % 2 == 0 ? r + offset : r - offset, size); });
    for (int step = 0; step < butterfly.steps; ++step) {
      const int peer = butterfly.peer(0, step);
      const std::vector<int> sent = butterfly.sent_blocks(0, step);
      relay.step(
          {{.to = peer,
            .from = peer,
            .carries =
                [&](int destination) { return std::ranges::binary_search(sent, destination); },
            .from_sender = [&](int offset) { return wrap(peer - offset, size); }}});
    }
    relay.deliver();
  }
  if (size < b.size()) swap_with_last_rank(b);
}

const Registration registration{{
    .collective = Collective::alltoall,
    .name = "bine",
    .summary = "relays blocks through the Bine butterfly",
    .rounds = lg(p) + extra(p),
    .bytes = n * lg(p) / 2,
    .variant = Collective::alltoallv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
