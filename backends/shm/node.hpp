// The protocol by which the ranks of a node pass data through shared memory.
//
// Each rank has an outbox: a ring of cells, a header for each cell, and a counter. All ranks go
// through the same sequence of *epochs*, and an epoch takes the same cells in every outbox. In an
// epoch a rank may
//
//   claim    its cells, once every rank has closed the epoch that last had them, and fill them;
//   publish  them, by a release store of the epoch's number to the first cell's header;
//   await    another rank's, by acquire loads of that header, and use them;
//
// and it must close the epoch, by a release store to its counter, which `claim` acquires. So all
// ordering comes from release and acquire pairs, and none from x86's stronger model. Numbers only
// grow, so no flag is ever reset. A rank waits for the slowest only when a whole ring ahead of it.
//
// All this holds only if the ranks make the same call. Where they are an application's and might
// not, they vote on each call; node_vote.cpp explains how.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "shm/cross_memory.hpp"
#include "shm/stager.hpp"
#include "shm/waiter.hpp"

namespace collscope::shm {

struct Epoch {
  /// Cells are counted from the first epoch on, and do not wrap with the ring.
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  Count bytes = 0;
};

/// Thrown in an epoch of a proposed call if some rank makes another call, or none. The node is
/// ready for the next call, and no other rank's data has been read or written.
struct CallsDiffer {};

class Node {
 public:
  static constexpr Count cell_bytes = 8 << 10;
  static constexpr std::uint64_t cells = 64;
  /// Three open epochs, and the cells that one skips at the ring's end, must fit the ring.
  static constexpr Count most_epoch_bytes = cell_bytes * cells / 4;
  static constexpr Count inline_bytes = cache_line_bytes - 2 * sizeof(std::uint64_t);
  /// This is a whole number of pages, up to pages of 64 KiB.
  static constexpr Count outbox_bytes = cell_bytes * cells + (64 << 10);

  /// `memory` holds an outbox for each of the team's ranks, all zeros. Collective.
  Node(measure::Team& node_team, std::byte* memory, std::function<void()> idle = {});

  int rank() const { return rank_; }
  int size() const { return size_; }
  CrossMemory& cross_memory() { return cross_memory_; }

  /// Copies into cells that this rank has claimed.
  void stage(std::byte* to, const std::byte* from, Count bytes) {
    staged_bytes_ += bytes;
    stager_.copy(to, from, bytes);
  }

  /// Makes the epochs that follow depend on every rank's proposing the same `fingerprint`. The
  /// first of them that awaits or closes settles the vote, and may throw CallsDiffer.
  void propose(std::uint64_t fingerprint);
  bool is_voting() const { return is_voting_; }
  /// Settles the vote, if no epoch has.
  void settle_vote() {
    if (is_voting_) close(open(0));
  }
  /// Replaces a proposal, for a call that this rank does not make here. It waits for nobody.
  void abstain() { outboxes_[rank_].record.latest.store(++calls_, std::memory_order_release); }
  /// Abstains from all later calls, which may then be counted differently by the other ranks.
  void retire();
  bool has_retired() const { return calls_ >= retired; }

  /// Advances the position only. Every rank must give the same size.
  Epoch open(Count bytes) {
    const auto taken =
        static_cast<std::uint64_t>(std::max<Count>(1, (bytes + cell_bytes - 1) / cell_bytes));
    if (position_ % cells + taken > cells) position_ += cells - position_ % cells;
    position_ += taken;
    return {position_ - taken, position_, bytes};
  }

  std::byte* claim(const Epoch& epoch) {
    if (epoch.end > all_closed_ + cells) [[unlikely]] {
      wait_for_cells(epoch);
    }
    return payload(epoch, rank_);
  }

  /// An epoch may be published a second time, with `stage` 1. It must have been claimed.
  void publish(const Epoch& epoch, int stage = 0) {
    header(epoch, rank_).stamp.store(stamp_of(epoch, stage), std::memory_order_release);
  }

  void await(const Epoch& epoch, int rank, int stage = 0) {
    if (is_voting_) count_votes();
    waiter_.until(header(epoch, rank).stamp, stamp_of(epoch, stage));
  }

  /// Awaits a rank in order to read `bytes` from `offset` on; by default, all. A short payload is
  /// fetched while the stamp is polled, so that it takes no second transfer.
  const std::byte* receive(const Epoch& epoch, int rank, Count offset = 0, Count bytes = -1) {
    const std::byte* data = payload(epoch, rank) + offset;
    const Count wanted = bytes < 0 ? epoch.bytes : bytes;
    const bool is_early = epoch.bytes > inline_bytes && wanted <= most_early_bytes;
    if (is_voting_) count_votes(data, is_early ? wanted : 0);
    waiter_.until(header(epoch, rank).stamp, stamp_of(epoch, 0), data, is_early ? wanted : 0);
    return data;
  }

  /// Epochs must be closed in the order in which they were opened.
  void close(const Epoch& epoch) {
    if (is_voting_) count_votes();
    outboxes_[rank_].closed.store(epoch.end, std::memory_order_release);
    if (staged_bytes_ > 0 && epoch.end == position_) take_back_lines();
  }

  /// A few bytes share the stamp's cache line, and so arrive with it.
  std::byte* payload(const Epoch& epoch, int rank) const {
    return epoch.bytes <= inline_bytes ? header(epoch, rank).data.data()
                                       : &outboxes_[rank].ring[epoch.first % cells * cell_bytes];
  }

  /// The room beside the stamp. An epoch whose payload is longer can use it for something else.
  std::byte* beside_stamp(const Epoch& epoch, int rank) const {
    return header(epoch, rank).data.data();
  }

 private:
  static constexpr std::uint64_t retired = std::uint64_t{1} << 63U;
  // Fetching more would take the lines from the rank that is still writing them.
  static constexpr Count most_early_bytes = 1024;
  // Processors fetch lines in pairs, and some have lines twice as long.
  static constexpr std::size_t apart = 2 * cache_line_bytes;

  struct alignas(apart) Header {
    std::atomic<std::uint64_t> stamp;
    std::atomic<std::uint64_t> ballot;
    std::array<std::byte, inline_bytes> data;
  };
  struct alignas(apart) VoteRecord {
    std::atomic<std::uint64_t> latest;
    std::array<std::atomic<std::uint64_t>, 2> ballots;
  };
  struct alignas(4096) Outbox {
    std::array<std::byte, cell_bytes * cells> ring;
    std::array<Header, cells> headers;
    alignas(apart) std::atomic<std::uint64_t> closed;
    VoteRecord record;
    std::array<std::byte, outbox_bytes - cell_bytes * cells - (cells + 2) * apart> unused;
  };
  static_assert(sizeof(Outbox) == outbox_bytes && std::atomic<std::uint64_t>::is_always_lock_free);

  static std::uint64_t stamp_of(const Epoch& epoch, int stage) {
    return 2 * epoch.first + 1 + stage;
  }
  Header& header(const Epoch& epoch, int rank) const {
    return outboxes_[rank].headers[epoch.first % cells];
  }
  // The next call is likely to stage as much, and need then not wait for the lines' last readers.
  void take_back_lines() {
    const Count bytes = std::exchange(staged_bytes_, 0);
    if (bytes <= inline_bytes || bytes > cell_bytes) return;
    const std::byte* next = &outboxes_[rank_].ring[position_ % cells * cell_bytes];
    for (Count at = 0; at < bytes; at += cache_line_bytes) cpu::prefetch_to_write(next + at);
  }
  void wait_for_cells(const Epoch& epoch);
  void count_votes(const std::byte* wanted = nullptr, Count wanted_bytes = 0);
  void withdraw_epochs();

  Outbox* outboxes_;
  int rank_;
  int size_;
  std::uint64_t position_ = 0;
  // No rank's counter is below this.
  std::uint64_t all_closed_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t proposals_ = 0;
  std::uint64_t ballot_ = 0;
  std::uint64_t proposed_at_ = 0;
  bool is_voting_ = false;
  Count staged_bytes_ = 0;
  Stager stager_;
  Waiter waiter_;
  CrossMemory cross_memory_;
};

}  // namespace collscope::shm
