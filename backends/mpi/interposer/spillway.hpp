// Carries a nonblocking call's input as messages, where a mailbox has no free slot.
//
// A start must not wait, and the ranks do not know alike how many calls are under way. So the rank
// that finds no slot decides alone, and the others look in both places. The library moves these
// messages on in whatever call the sender then makes.
#pragma once

#include <memory>
#include <vector>

#include <collscope/collective.hpp>
#include <mpi.h>

namespace collscope::interposer {

inline constexpr int spill_tag = 2;

/// A message: this, and then the input.
struct alignas(16) LetterHead {
  std::uint64_t mailbox;
  std::uint64_t call;
  std::uint64_t fingerprint;
  /// In MPI_COMM_WORLD.
  std::int64_t sender;
};

class SpilledLetter {
 public:
  explicit SpilledLetter(Count input_bytes) : bytes_(sizeof(LetterHead) + input_bytes) {}

  LetterHead& head() { return *reinterpret_cast<LetterHead*>(bytes_.data()); }
  std::byte* input() { return bytes_.data() + sizeof(LetterHead); }
  int bytes() const { return static_cast<int>(bytes_.size()); }

 private:
  std::vector<std::byte> bytes_;
};

/// `world` is our own copy of MPI_COMM_WORLD.
void open_spillway(MPI_Comm world);
/// To all `members` but its sender. Any thread may call this.
void send_spilled(const std::shared_ptr<SpilledLetter>& letter, const std::vector<int>& members);

// One thread at a time may call the rest.

/// Receives what has arrived, and frees what has left.
void move_spilled_letters();
/// Null if it has not arrived.
std::shared_ptr<SpilledLetter> take_spilled(std::uint64_t mailbox, std::uint64_t call, int sender);
/// Once all ranks have completed their calls, and before MPI ends.
void finish_spilled_letters();

}  // namespace collscope::interposer
