// The TCP connections through which a job's processes find each other. No measured data passes
// here.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include <collscope/error.hpp>

namespace collscope::rendezvous {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline never = Deadline::max();
inline Deadline after(std::chrono::nanoseconds time) {
  return std::chrono::steady_clock::now() + time;
}

/// The other end has gone, or has not answered in time.
class ConnectionError : public MachineError {
 public:
  using MachineError::MachineError;
};

struct Endpoint {
  /// A numeric address.
  std::string address;
  int port = 0;
};

/// The numeric address of a host, IPv4 if it has one. Nothing if the name is unknown.
std::optional<std::string> address_of_host(const std::string& host);
/// Throws InputError if the interface has none.
std::string address_of_interface(const std::string& name);
bool is_loopback(const std::string& address);

class Socket {
 public:
  /// Takes the descriptor over.
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  Endpoint own_endpoint() const;
  /// Also true once the other end has closed.
  bool is_readable_by(Deadline deadline) const;

 private:
  int descriptor_;
};

/// Every function that sends or receives throws ConnectionError.
class Connection : public Socket {
 public:
  using Socket::Socket;
  /// One attempt. The result is closed if it fails.
  static Connection to(const Endpoint& endpoint, Deadline deadline);

  void write(std::string_view bytes) const;
  std::string read(std::size_t bytes, Deadline deadline) const;

  /// A message is its length in eight bytes, and then its text.
  void send(std::string_view message) const;
  std::string receive(Deadline deadline, std::size_t most_bytes = std::size_t{1} << 30U) const;
  bool has_ended() const;
};

class Listener : public Socket {
 public:
  /// On that one address. Port 0 takes a free one. Throws MachineError.
  explicit Listener(const Endpoint& endpoint);
  /// The result is closed if nobody is waiting.
  Connection accept() const;
};

}  // namespace collscope::rendezvous
