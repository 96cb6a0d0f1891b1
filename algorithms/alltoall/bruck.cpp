// Bruck's alltoall with radix k. Write the distance that a block must still travel in base k: each
// step moves all blocks by one digit of it.
//
// Source: Bruck, Ho, Kipnis, Upfal and Weathersby, IEEE TPDS 1997. For uneven blocks this is TuNA
// (arXiv 2411.02581) with the counts known beforehand, and so without its exchange of lengths.
#include <collscope/algorithm.hpp>
#include <collscope/patterns/alltoall.hpp>

namespace collscope {
namespace {

using namespace cost;

void build(const Builder& b, const Arguments& arguments) {
  const int size = b.size();
  const Count radix = arguments["radix"];
  Relay relay(b, size, [&](int offset) { return wrap(b.rank() + offset, size); });
  for (Count weight = 1; weight < size; weight *= radix) {
    std::vector<Relay::Hop> hops;
    for (Count digit = 1; digit < radix && digit * weight < size; ++digit) {
      const int distance = static_cast<int>(digit * weight);
      hops.push_back(
          {.to = distance,
           .from = size - distance,
           .carries = [=](int destination) { return destination / weight % radix == digit; },
           .from_sender = [=](int offset) { return wrap(offset - distance, size); }});
    }
    relay.step(hops);
  }
  relay.deliver();
}

const Registration registration{{
    .collective = Collective::alltoall,
    .name = "bruck",
    .summary = "relays blocks by the digits of their distance",
    .rounds = log(parameter("radix"), p),
    .bytes = n * log(parameter("radix"), p) * (parameter("radix") - 1) / parameter("radix"),
    .parameters = {radix_parameter(2)},
    .variant = Collective::alltoallv,
    .build = build,
}};

}  // namespace
}  // namespace collscope
