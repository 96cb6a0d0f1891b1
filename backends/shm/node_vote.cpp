// How the ranks of a node find out whether they all make the same call, without an epoch of its
// own.
//
// Calls are numbered, and a ballot is a hash of a call's number and arguments. Each rank has a
// VoteRecord with the number of its latest call and its last two ballots. A rank that abstains only
// advances the number. Two ballots suffice, because a rank that proposes does not go on until all
// have reached that call. The records decide the vote.
//
// Reading them would cost a cache-line transfer, so each rank also puts its ballot in the header of
// the call's first cell, where it travels with the data. Equal ballots there are proof enough, and
// the records are read only in a long wait. Until the vote is settled a rank has only filled and
// published its own cells, which it can take back.
#include "shm/node.hpp"
#include "support/random.hpp"

namespace collscope::shm {

void Node::propose(std::uint64_t fingerprint) {
  if (has_retired()) throw CallsDiffer{};
  VoteRecord& record = outboxes_[rank_].record;
  ballot_ = support::mix(fingerprint, ++calls_);
  record.ballots[++proposals_ % 2].store(ballot_, std::memory_order_relaxed);
  record.latest.store(calls_, std::memory_order_release);
  proposed_at_ = position_;
  is_voting_ = true;
}

void Node::retire() {
  calls_ = retired;
  abstain();
}

void Node::count_votes(const std::byte* wanted, Count wanted_bytes) {
  const Epoch first{.first = proposed_at_};
  header(first, rank_).ballot.store(ballot_, std::memory_order_release);
  is_voting_ = false;
  // The headers are asked for together, so that their transfers overlap.
  for (int other = 0; size_ > 2 && other < size_; ++other)
    __builtin_prefetch(&header(first, other));
  bool is_unanimous = true;
  for (int other = 0; other < size_; ++other) {
    if (other == rank_) continue;
    const VoteRecord& record = outboxes_[other].record;
    const auto has_posted = [&] { return record.latest.load(std::memory_order_acquire) >= calls_; };
    if (waiter_.until_equal(header(first, other).ballot, ballot_, wanted, wanted_bytes, has_posted))
      continue;
    is_unanimous = is_unanimous && std::ranges::any_of(record.ballots, [&](const auto& ballot) {
                     return ballot.load(std::memory_order_relaxed) == ballot_;
                   });
  }
  if (is_unanimous) return;
  withdraw_epochs();
  throw CallsDiffer{};
}

// No rank looks at these stamps before it has seen this rank's next ballot.
void Node::withdraw_epochs() {
  position_ = proposed_at_;
  for (Header& own : outboxes_[rank_].headers) {
    if (own.stamp.load(std::memory_order_relaxed) >= stamp_of({.first = position_}, 0))
      own.stamp.store(0, std::memory_order_relaxed);
  }
}

}  // namespace collscope::shm
