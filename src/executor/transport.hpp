// What the schedule executor needs from a communication library.
#pragma once

#include <cstddef>

#include <collscope/schedule.hpp>

namespace collscope::executor {

/// One send or receive of a compiled schedule.
struct TransportMessage {
  /// The offset is in bytes.
  Address address{};
  /// A signal has none, and must be delivered all the same.
  Count bytes = 0;
  int peer = 0;
  /// This is 0 unless the transport's owner sets it.
  int tag = 0;
  /// Messages are numbered from 0 in the order in which they start. Each starts once in a call, so
  /// the number can select a request that was allocated beforehand.
  int number = 0;
  bool is_send = false;
};

/// Point-to-point messages for one compiled schedule. Those between two ranks match in the order in
/// which they start. Each message lives as long as the executor. No function but `bind` may
/// allocate, and all throw on failure.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void start_send(const TransportMessage& message, const std::byte* from) = 0;
  virtual void start_receive(const TransportMessage& message, std::byte* to) = 0;
  /// Completes `count` started messages, from number `first` on. A transport on a device's stream
  /// only has to order them before the work that follows.
  virtual void wait(int first, int count) = 0;
  /// Completes the same messages if it can do so without blocking, and returns whether it has.
  virtual bool test(int first, int count) = 0;

  /// Announces that the message will have this memory in every call, as persistent requests need.
  virtual void bind(const TransportMessage& /*message*/, std::byte* /*data*/) {}

  // A library whose blocking calls are quicker overrides these three. They are marked cold, or GCC
  // would guess that nothing overrides them, and make the overrides slower to reach.
  [[gnu::cold]] virtual void send(const TransportMessage& message, const std::byte* from) {
    start_send(message, from);
    wait(message.number, 1);
  }
  [[gnu::cold]] virtual void receive(const TransportMessage& message, std::byte* to) {
    start_receive(message, to);
    wait(message.number, 1);
  }
  /// The number of `out` follows that of `in`.
  [[gnu::cold]] virtual void send_receive(const TransportMessage& out, const std::byte* from,
                                          const TransportMessage& in, std::byte* to) {
    start_receive(in, to);
    start_send(out, from);
    wait(in.number, 2);
  }
};

}  // namespace collscope::executor
