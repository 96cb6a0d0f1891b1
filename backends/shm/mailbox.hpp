// Shared memory for nonblocking and persistent calls.
//
// MPI lets a rank start such a call and then block in any other, where we cannot act for it. So a
// rank does all that the others need of it as it starts: it posts its whole input, without waiting.
// A call is complete once every rank's input is there, and each rank works out its result alone.
//
// Calls are numbered, and take a rank's slots in turn. A slot is free once all ranks have finished
// the call that last had it. One thread at a time may start calls, and one may finish them.
#pragma once

#include <array>

#include "shm/region.hpp"
#include "shm/waiter.hpp"

namespace collscope::shm {

class Mailbox {
 public:
  /// The longest vector of a call.
  static constexpr Count most_bytes = 64 << 10;
  /// The calls that can be under way. The counters are read about once in this many.
  static constexpr std::uint64_t slots = 8;

  /// Collective. Throws Unsupported on every rank.
  Mailbox(measure::Team& node_team, Count slot_bytes);

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Returns the number of the next call.
  std::uint64_t start() { return started_++; }
  /// Where this rank's input goes. It is null if the slot is not free, and then the input has to
  /// reach the others in some other way.
  std::byte* claim(std::uint64_t call, Count bytes);
  void post(std::uint64_t call, std::uint64_t fingerprint);

  struct Letter {
    /// Null if the rank has not posted it.
    const std::byte* input = nullptr;
    std::uint64_t fingerprint = 0;
  };
  /// `bytes` is the length of that rank's input.
  Letter find(std::uint64_t call, int rank, Count bytes) const;

  /// Calls finish in the order of their numbers.
  std::uint64_t next_to_finish() const { return finished(rank_).load(std::memory_order_relaxed); }
  void finish(std::uint64_t call) { finished(rank_).store(call + 1, std::memory_order_release); }

 private:
  // A short input shares the stamp's cache line.
  struct alignas(2 * cache_line_bytes) Header {
    std::atomic<std::uint64_t> stamp;
    std::uint64_t fingerprint;
    std::array<std::byte, cache_line_bytes - 2 * sizeof(std::uint64_t)> data;
  };

  // A rank's part holds the count of its finished calls, and then each slot after its header.
  std::atomic<std::uint64_t>& finished(int rank) const {
    return *reinterpret_cast<std::atomic<std::uint64_t>*>(region_.data() + rank * part_bytes_);
  }
  Header& header(std::uint64_t call, int rank) const {
    return *reinterpret_cast<Header*>(region_.data() + rank * part_bytes_ + sizeof(Header) +
                                      call % slots * pitch_bytes_);
  }
  static std::byte* input_after(Header& header, Count bytes) {
    return bytes <= std::ssize(header.data) ? header.data.data()
                                            : reinterpret_cast<std::byte*>(&header + 1);
  }

  int rank_;
  int size_;
  Count pitch_bytes_;
  Count part_bytes_;
  ShmRegion region_;
  std::uint64_t started_ = 0;
  // No rank has finished fewer calls.
  std::uint64_t all_finished_ = 0;
};

}  // namespace collscope::shm
