#include "torch/callback_peers.hpp"

#include <collscope/error.hpp>

#include "executor/transport_team.hpp"

namespace collscope::torch {
namespace {

class CallbackTransport final : public executor::Transport {
 public:
  CallbackTransport(CollscopeStart starter, CollscopeWait waiter, std::size_t messages)
      : start_(starter), wait_(waiter), tickets_(messages) {}

  void start_send(const executor::TransportMessage& m, const std::byte* from) override {
    tickets_[m.number] = checked(start_(m.peer, 1, m.tag, const_cast<std::byte*>(from), m.bytes));
  }
  void start_receive(const executor::TransportMessage& m, std::byte* to) override {
    tickets_[m.number] = checked(start_(m.peer, 0, m.tag, to, m.bytes));
  }
  void wait(int first, int count) override {
    for (const std::int64_t ticket : std::span(tickets_).subspan(first, count))
      checked(wait_(ticket));
  }
  // With the receive first, Gloo's thread more often finds its pair locked, and spins for a time
  // slice.
  void send_receive(const executor::TransportMessage& out, const std::byte* from,
                    const executor::TransportMessage& in, std::byte* to) override {
    start_send(out, from);
    start_receive(in, to);
    wait(in.number, 2);
  }
  // Gloo cannot be asked without waiting.
  bool test(int /*first*/, int /*count*/) override { return false; }

 private:
  // The caller of the library knows the cause.
  static std::int64_t checked(std::int64_t answer) {
    if (answer < 0) throw MachineError("a message failed");
    return answer;
  }

  CollscopeStart start_;
  CollscopeWait wait_;
  std::vector<std::int64_t> tickets_;
};

}  // namespace

std::unique_ptr<executor::Transport> CallbackPeers::transport(
    std::span<executor::TransportMessage> messages, Mode /*mode*/) const {
  return std::make_unique<CallbackTransport>(start_, wait_, messages.size());
}

std::unique_ptr<measure::Team> CallbackPeers::team_among(const std::vector<int>& members) const {
  return std::make_unique<executor::TransportTeam>(*this, members);
}

}  // namespace collscope::torch
