#include "shm/node.hpp"

namespace collscope::shm {

Node::Node(measure::Team& node_team, std::byte* memory, std::function<void()> idle)
    : outboxes_(reinterpret_cast<Outbox*>(memory)),
      rank_(node_team.rank()),
      size_(node_team.size()),
      waiter_(std::move(idle)),
      cross_memory_(node_team) {}

void Node::wait_for_cells(const Epoch& epoch) {
  std::uint64_t least = epoch.end;
  for (int other = 0; other < size_; ++other) {
    if (other != rank_)
      least = std::min(least, waiter_.until(outboxes_[other].closed, epoch.end - cells));
  }
  all_closed_ = least;
}

}  // namespace collscope::shm
