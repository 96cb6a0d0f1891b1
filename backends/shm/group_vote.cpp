#include "shm/group_vote.hpp"

#include <bit>
#include <cstring>

namespace collscope::shm {
namespace {

constexpr Count letter_bytes = sizeof(GroupVote::Letter);

std::byte* bytes_of(GroupVote::Letter& letter) {
  return reinterpret_cast<std::byte*>(&letter);
}

}  // namespace

GroupVote::GroupVote(Node& node, const executor::Peers& group, const Placement& placement)
    : node_(node) {
  if (node.rank() == 0) plan_rounds(placement, placement.node_of(group.rank()));
  transport_ = group.transport(messages_, Mode::blocking);
}

// The nodes beyond a power of two hand their letter to an earlier node, and get the sum back.
void GroupVote::plan_rounds(const Placement& placement, int own_node) {
  const auto message = [&](int node, bool is_send) {
    const int number = static_cast<int>(messages_.size());
    messages_.push_back({.bytes = letter_bytes,
                         .peer = placement.members(node)[0],
                         .number = number,
                         .is_send = is_send});
    return number;
  };
  using enum Round::From;
  const int core = static_cast<int>(std::bit_floor(static_cast<unsigned>(placement.nodes())));
  if (own_node >= core) {
    rounds_.push_back({.sent = message(own_node - core, true)});
    rounds_.push_back({.received = message(own_node - core, false)});
    return;
  }
  const bool has_extra = own_node + core < placement.nodes();
  if (has_extra) rounds_.push_back({.received = message(own_node + core, false), .from = later});
  for (int distance = 1; distance < core; distance *= 2) {
    const int peer = own_node ^ distance;
    rounds_.push_back(
        {message(peer, false), message(peer, true), peer < own_node ? earlier : later});
  }
  if (has_extra) rounds_.push_back({.sent = message(own_node + core, true)});
}

void GroupVote::add_up(Letter& letter, cpu::ReduceKernel kernel, Count count) {
  Letter other;
  const auto add_other = [&](bool comes_first) {
    letter.share += other.share;
    std::byte* own = letter.data.data();
    if (kernel != nullptr)
      kernel(own, comes_first ? other.data.data() : own, comes_first ? own : other.data.data(),
             count);
  };
  const auto post = [&](const Epoch& epoch) {
    std::memcpy(node_.claim(epoch), &letter, letter_bytes);
    node_.publish(epoch);
  };
  const bool leads = node_.rank() == 0;
  const Epoch inwards = node_.open(letter_bytes);
  if (!leads) post(inwards);
  for (int rank = 1; leads && rank < node_.size(); ++rank) {
    std::memcpy(bytes_of(other), node_.receive(inwards, rank), letter_bytes);
    add_other(false);
  }
  node_.close(inwards);
  for (const auto& [received, sent, from] : rounds_) {
    if (received < 0) {
      transport_->send(messages_[sent], bytes_of(letter));
    } else if (sent < 0) {
      transport_->receive(messages_[received], bytes_of(from == Round::From::all ? letter : other));
    } else {
      transport_->send_receive(messages_[sent], bytes_of(letter), messages_[received],
                               bytes_of(other));
    }
    if (from != Round::From::all) add_other(from == Round::From::earlier);
  }
  const Epoch outwards = node_.open(letter_bytes);
  if (leads) {
    post(outwards);
  } else {
    std::memcpy(bytes_of(letter), node_.receive(outwards, 0), letter_bytes);
  }
  node_.close(outwards);
}

}  // namespace collscope::shm
