// A vote among the ranks of several nodes, which can carry a short allreduce with it.
//
// Every rank sends a letter of one fixed length, whatever call it makes, so ranks that disagree
// still match each other's messages. The letters are added up within each node, then among the
// nodes' first ranks by recursive doubling, and the sum goes back through shared memory.
#pragma once

#include "cpu/reduce_kernels.hpp"
#include "executor/peers.hpp"
#include "shm/node.hpp"

namespace collscope::shm {

class GroupVote {
 public:
  static constexpr Count most_data_bytes = 256;

  struct Letter {
    alignas(16) std::array<std::byte, most_data_bytes> data{};
    /// The ranks agree if these add up to zero.
    std::uint64_t share = 0;
  };

  /// `node` holds the ranks of this rank's node. It and `group` must outlive this.
  GroupVote(Node& node, const executor::Peers& group, const Placement& placement);

  /// Collective. The letter becomes the sum of all, with the same bits on every rank. The first
  /// `count` elements of its data are combined by `kernel`, which is null if there are none.
  void add_up(Letter& letter, cpu::ReduceKernel kernel, Count count);

 private:
  /// The positions in `messages_`, or -1.
  struct Round {
    int received = -1;
    int sent = -1;
    /// The peer has the whole sum already, or else that of earlier or of later nodes.
    enum class From { all, earlier, later } from = From::all;
  };

  void plan_rounds(const Placement& placement, int own_node);

  Node& node_;
  std::vector<Round> rounds_;
  std::vector<executor::TransportMessage> messages_;
  std::unique_ptr<executor::Transport> transport_;
};

}  // namespace collscope::shm
