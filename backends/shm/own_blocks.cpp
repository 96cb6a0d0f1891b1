#include "shm/own_blocks.hpp"

#include <cstring>

#include "support/random.hpp"

namespace collscope::shm {

OwnBlocks OwnBlocks::of(const Problem& problem, int rank) {
  OwnBlocks own{std::vector<Block>(problem.ranks), std::vector<Block>(problem.ranks)};
  const auto fill = [&](std::vector<Block>& all, const Blocks& blocks) {
    for (int peer = 0; peer < problem.ranks; ++peer) {
      all[peer] = {(blocks[peer].offset - blocks.whole().offset) * problem.element_bytes,
                   blocks[peer].count * problem.element_bytes};
    }
  };
  if (problem.collective == Collective::alltoallv) {
    const Layout layout = layout_of(problem, rank);
    fill(own.sent, sent_blocks(problem, rank, layout.input));
    fill(own.received, received_blocks(problem, rank, layout.output));
  } else {
    const Blocks blocks = problem.blocks({Buffer::input, 0, problem.count});
    const bool gathers = problem.collective == Collective::gatherv;
    (gathers ? own.sent : own.received)[problem.root].bytes =
        blocks[rank].count * problem.element_bytes;
    if (rank == problem.root) fill(gathers ? own.received : own.sent, blocks);
  }
  const auto hash = [](int from, int to, Count bytes) {
    return support::mix(support::mix(from, to), bytes);
  };
  for (int peer = 0; peer < problem.ranks; ++peer) {
    if (peer == rank) continue;
    own.longest = std::max({own.longest, own.sent[peer].bytes, own.received[peer].bytes});
    own.balance += hash(rank, peer, own.sent[peer].bytes);
    own.balance -= hash(peer, rank, own.received[peer].bytes);
  }
  return own;
}

void require_balance(Node& node, std::uint64_t balance) {
  const Epoch epoch = node.open(sizeof balance);
  std::memcpy(node.claim(epoch), &balance, sizeof balance);
  node.publish(epoch);
  for (int other = 0; other < node.size(); ++other) {
    std::uint64_t theirs = 0;
    if (other != node.rank()) std::memcpy(&theirs, node.receive(epoch, other), sizeof theirs);
    balance += theirs;
  }
  node.close(epoch);
  if (balance != 0) throw CallsDiffer{};
}

}  // namespace collscope::shm
