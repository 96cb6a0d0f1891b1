#include "shm/node.hpp"

namespace collscope {

Node::Node(Team& neighbours, std::byte* memory, std::function<void()> idle)
    : outboxes_(reinterpret_cast<Outbox*>(memory)),
      rank_(neighbours.rank()),
      size_(neighbours.size()),
      waiter_(std::move(idle)),
      cross_memory_(neighbours) {}

void Node::wait_for_cells(const Round& round) {
  std::uint64_t least = round.end;
  for (int other = 0; other < size_; ++other) {
    if (other != rank_)
      least = std::min(least, waiter_.until(outboxes_[other].closed, round.end - cells));
  }
  all_closed_ = least;
}

}  // namespace collscope
