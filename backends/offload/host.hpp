// A host's end of its mailbox. Nothing here calls MPI.
#pragma once

#include "offload/mailbox.hpp"

namespace collscope::offload {

/// The calls return the codes of agent.h.
class Host {
 public:
  Host(int hosts, std::uint64_t memory_bytes) : mailbox(hosts, memory_bytes) {}

  /// Waits only if the ring is full.
  int post(std::uint8_t kind, int rank, std::uint64_t to, std::uint64_t from, std::uint64_t bytes,
           std::uint64_t* ticket = nullptr);
  int test(std::uint64_t ticket);
  int wait(std::uint64_t ticket);

  Mailbox mailbox;
};

/// Spins for a while, and then lets ranks that share the core run. `idle` counts fruitless polls.
void pause_after(unsigned idle);

}  // namespace collscope::offload
