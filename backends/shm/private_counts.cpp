// The flat form of alltoallv, gatherv and scatterv, in which a rank knows only its own counts.
//
// The ranks must go through the same epochs, but none knows the longest block. So the first epoch
// has a fixed size. Beside the start of each block, it carries each rank's longest block and its
// balance. Short calls end there, one cache-line transfer deep, like those with equal blocks. The
// balances are added up only in a vote. Otherwise a rooted call needs only what the root says.
#include "model/per_collective.hpp"
#include "shm/routines.hpp"

namespace collscope::shm {
namespace {

struct Preamble {
  Count longest;
  std::uint64_t balance;
};

// An epoch has a slot for each peer. In a gatherv one is enough, since only the root receives.
template <Collective collective>
class UnevenExchange {
  static constexpr bool gathers = collective == Collective::gatherv;

 public:
  UnevenExchange(const NodeTask& task, NodeBuffers buffers)
      : t_(task), b_(buffers), slots_(gathers ? 1 : task.ranks - 1) {}

  void run() const {
    const Count step = gathers ? t_.piece : t_.share;
    const Count first = std::min(step, std::max(Node::cell_bytes / slots_ / 64 * 64, Count{64}));
    const Count longest = open(first);
    Count done = first;
    if (longest > first) {
      in_epochs(
          t_.node, longest - first, step, slots_,
          [&](const Epoch& epoch, Count at, Count size) {
            stage(t_.node.claim(epoch), first + at, size);
            t_.node.publish(epoch);
          },
          [&](const Epoch& epoch, Count at, Count size) { receive(epoch, first + at, size); });
      done = longest;
    }
    copy_own(done, t_.own.sent[t_.rank].bytes);
  }

 private:
  // Where the block for the rank `distance` places after its sender lies, in slots.
  static Count slot_at(int distance) { return gathers ? 0 : distance - 1; }
  bool fits_beside_preamble(Count longest) const {
    return slots_ * longest <= Node::inline_bytes - Count{sizeof(Preamble)};
  }
  Preamble preamble_of(const Epoch& epoch, int rank) const {
    Preamble preamble{};
    std::memcpy(&preamble, t_.node.beside_stamp(epoch, rank), sizeof preamble);
    return preamble;
  }

  // Moves up to `size` bytes of each block, and returns the longest block between any two ranks.
  Count open(Count size) const {
    Node& node = t_.node;
    const bool is_voting = node.is_voting();
    const bool hears_all = is_voting || !has_root(collective) || (gathers && t_.rank == t_.root);
    const Epoch epoch = node.open(std::max(slots_ * size, Node::inline_bytes + 1));
    Preamble all{t_.own.longest, t_.own.balance};
    std::byte* cells = node.claim(epoch);
    std::byte* beside = node.beside_stamp(epoch, t_.rank);
    if (fits_beside_preamble(all.longest)) {
      stage(beside + sizeof all, 0, std::min(all.longest, size));
    } else {
      stage(cells, 0, size);
    }
    std::memcpy(beside, &all, sizeof all);
    node.publish(epoch);
    copy_own(0, size);
    for (int distance = 1; distance < t_.ranks; ++distance) {
      const int other = t_.after(distance);
      if (!hears_all && other != t_.root) continue;
      const Count expected = t_.own.received[other].part(0, size);
      node.receive(epoch, other, slot_at(t_.ranks - distance) * size,
                   fits_beside_preamble(expected) ? 0 : expected);
      const Preamble theirs = preamble_of(epoch, other);
      all = {std::max(all.longest, theirs.longest), all.balance + theirs.balance};
    }
    const bool is_balanced = !is_voting || all.balance == 0;
    for (int distance = 1; distance < t_.ranks && is_balanced; ++distance) {
      const int other = t_.after(distance);
      const OwnBlocks::Block& block = t_.own.received[other];
      if (block.bytes == 0) continue;
      const Count longest = preamble_of(epoch, other).longest;
      const Count slot = slot_at(t_.ranks - distance);
      t_.deliver(b_.out + block.start,
                 fits_beside_preamble(longest)
                     ? node.beside_stamp(epoch, other) + sizeof all + slot * std::min(longest, size)
                     : node.payload(epoch, other) + slot * size,
                 block.part(0, size));
    }
    node.close(epoch);
    if (!is_balanced) throw CallsDiffer{};
    return all.longest;
  }

  void stage(std::byte* cells, Count at, Count size) const {
    for (int distance = 1; distance < t_.ranks; ++distance) {
      const OwnBlocks::Block& block = t_.own.sent[t_.after(distance)];
      if (const Count length = block.part(at, size); length > 0)
        t_.node.stage(cells + slot_at(distance) * size, b_.in + block.start + at, length);
    }
  }

  void receive(const Epoch& epoch, Count at, Count size) const {
    copy_own(at, size);
    for (int distance = 1; distance < t_.ranks; ++distance) {
      const OwnBlocks::Block& block = t_.own.received[t_.after(distance)];
      const Count length = block.part(at, size);
      if (length == 0) continue;
      t_.deliver(
          b_.out + block.start + at,
          t_.node.receive(epoch, t_.after(distance), slot_at(t_.ranks - distance) * size, length),
          length);
    }
  }

  void copy_own(Count at, Count size) const {
    const OwnBlocks::Block& from = t_.own.sent[t_.rank];
    if (const Count length = from.part(at, size); length > 0)
      t_.deliver(b_.out + t_.own.received[t_.rank].start + at, b_.in + from.start + at, length);
  }

  const NodeTask& t_;
  NodeBuffers b_;
  Count slots_;
};

template <Collective collective>
void exchange_unevenly(const NodeTask& task, NodeBuffers buffers) {
  UnevenExchange<collective>(task, buffers).run();
}

}  // namespace

NodeRoutine private_counts_routine(Collective collective) {
  using enum Collective;
  return look_up<NodeRoutine>(collective, {{alltoallv, exchange_unevenly<alltoallv>},
                                           {gatherv, exchange_unevenly<gatherv>},
                                           {scatterv, exchange_unevenly<scatterv>}});
}

}  // namespace collscope::shm
