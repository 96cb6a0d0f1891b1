// The two kinds of alltoall: blocks go straight to their destination, or are relayed in bundles.
#pragma once

#include <collscope/parameters.hpp>
#include <collscope/patterns/exchange.hpp>

namespace collscope {

/// One turn of a direct alltoall: whom to send to and whom to receive from; -1 for nobody.
struct Turn {
  int to;
  int from;
};

/// Takes the turns `window` at a time. Together they must name every other rank once each way.
void direct_alltoall(const Builder& b, const std::vector<Turn>& turns, Count window);
/// Turn k sends to rank + k and receives from rank - k.
std::vector<Turn> shifted_turns(const Builder& b);

/// The ranks of each group of consecutive nodes, and the parameter `group` that gives their number.
std::vector<std::vector<int>> groups_of(const Placement& placement, Count nodes_per_group);
Parameter group_parameter();

/// Relays blocks in a pattern that looks the same from every rank. Ranks are named by their offset
/// from this one, so what arrives in a hop is what left in it, seen from the sender. Uneven
/// blocks are relayed by ranks to which MPI does not give their lengths.
class Relay {
 public:
  struct Hop {
    /// Offsets of the two peers.
    int to;
    int from;
    /// Whether a block for the rank at this offset leaves now.
    std::function<bool(int destination)> carries;
    /// Turns an offset from the sender into an offset from this rank.
    std::function<int(int offset)> from_sender;
  };

  /// `rank_at` gives the rank at each of the offsets 0 ... size - 1.
  Relay(const Builder& b, int size, std::function<int(int offset)> rank_at);
  /// The hops run concurrently, with one message each.
  void step(const std::vector<Hop>& hops);
  /// Copies what has arrived to the output.
  void deliver() const;

 private:
  struct Item {
    int source;
    int destination;
    Range place;
  };

  const Builder& b_;
  std::function<int(int)> rank_at_;
  std::vector<Item> items_;
};

}  // namespace collscope
