#include "shm/mailbox.hpp"

#include <algorithm>

namespace collscope::shm {
namespace {

constexpr Count whole_units(Count bytes, Count unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

Mailbox::Mailbox(measure::Team& node_team, Count slot_bytes)
    : rank_(node_team.rank()),
      size_(node_team.size()),
      pitch_bytes_(whole_units(slot_bytes + Count{sizeof(Header)}, sizeof(Header))),
      part_bytes_(whole_units(static_cast<Count>(slots * pitch_bytes_ + sizeof(Header)), 4096)),
      region_(node_team, part_bytes_) {}

std::byte* Mailbox::claim(std::uint64_t call, Count bytes) {
  if (call >= all_finished_ + slots) {
    all_finished_ = call;
    for (int rank = 0; rank < size_; ++rank)
      all_finished_ = std::min(all_finished_, finished(rank).load(std::memory_order_acquire));
  }
  return call < all_finished_ + slots ? input_after(header(call, rank_), bytes) : nullptr;
}

void Mailbox::post(std::uint64_t call, std::uint64_t fingerprint) {
  Header& own = header(call, rank_);
  own.fingerprint = fingerprint;
  own.stamp.store(call + 1, std::memory_order_release);
}

Mailbox::Letter Mailbox::find(std::uint64_t call, int rank, Count bytes) const {
  Header& theirs = header(call, rank);
  if (theirs.stamp.load(std::memory_order_acquire) != call + 1) return {};
  return {input_after(theirs, bytes), theirs.fingerprint};
}

}  // namespace collscope::shm
