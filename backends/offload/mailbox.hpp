// All that a host and its agent share: a ring of commands, counters, and the registered memory.
// Here that is a mapping on one node. A port to a DPU replaces this class, and keeps what its
// functions promise.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <optional>

#include "offload/chain.hpp"
#include "support/files.hpp"

namespace collscope::offload {

/// The kinds of a command, beyond COLLSCOPE_OP_PUT and COLLSCOPE_OP_GET. A chain has its place in
/// `from` and its length in `bytes`.
enum CommandKind : std::uint8_t { flush_command = 100, chain_command, close_command };

class Mailbox {
 public:
  static constexpr std::uint64_t ring_size = 256;

  /// The host makes one, and the agents of its node open it by its `name`. Both throw MachineError.
  Mailbox(int hosts, std::uint64_t memory_bytes);
  Mailbox(int hosts, std::uint64_t memory_bytes, const std::string& name);
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  std::string name() const;
  std::byte* memory() const { return start_ + header_bytes_; }
  std::uint64_t memory_bytes() const { return memory_bytes_; }

  // The host's side.
  /// Returns the command's ticket. The ring must not be full. The agent sees all that the host
  /// wrote before.
  std::uint64_t post(const Link& command);
  std::uint64_t posted() const { return header().posted.load(std::memory_order_relaxed); }
  /// Returns the last retired ticket. The host then sees all that the agent wrote before.
  std::uint64_t retired() const { return header().retired.load(std::memory_order_acquire); }
  bool has_failed() const { return header().has_failed.load(std::memory_order_relaxed); }
  /// Returns false once an agent that was serving has ended without leaving.
  bool agent_lives();

  // The agent's side.
  void start_serving() { pthread_mutex_lock(&header().life); }
  void stop_serving() { pthread_mutex_unlock(&header().life); }
  /// Returns the oldest command that is not retired.
  std::optional<Link> next() const;
  void retire() { header().retired.fetch_add(1, std::memory_order_release); }
  void fail() { header().has_failed = true; }
  /// Any agent may add to a counter. Whoever reads the sum sees all that was written before.
  std::atomic<std::uint64_t>& counter(std::uint32_t number) const {
    return reinterpret_cast<std::atomic<std::uint64_t>*>(start_ + sizeof(Header))[number];
  }

 private:
  struct Header {
    alignas(64) std::atomic<std::uint64_t> posted;
    alignas(64) std::atomic<std::uint64_t> retired;
    std::atomic<bool> has_failed;
    // The kernel marks a robust mutex whose owner has died.
    alignas(64) pthread_mutex_t life;
    alignas(64) std::array<Link, ring_size> ring;
  };
  Header& header() const { return *reinterpret_cast<Header*>(start_); }
  void map(int descriptor, int hosts);

  std::optional<support::MemoryFile> file_;
  std::byte* start_ = nullptr;
  std::uint64_t header_bytes_ = 0;
  std::uint64_t memory_bytes_;
  bool agent_died_ = false;
};

}  // namespace collscope::offload
