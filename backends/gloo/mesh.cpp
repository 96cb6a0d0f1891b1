#include "gloo/mesh.hpp"

#include <gloo/common/error.h>
#include <gloo/transport/context.h>

#include <algorithm>

#include <fmt/format.h>

#include "executor/transport_team.hpp"
#include "rendezvous/rendezvous.hpp"

namespace collscope::gloo_runtime {
namespace {

using executor::TransportMessage;

// As in PyTorch. Under `collscope run`, the watchdog acts long before.
constexpr std::chrono::minutes call_timeout{30};

// Gloo's own rendezvous has every rank read every other's addresses from a store.
class PairedContext final : public gloo::Context {
 public:
  PairedContext(const Network& network, int own, int ranks) : gloo::Context(own, ranks) {
    device_ = network.device;
    transportContext_ = device_->createContext(own, ranks);
    // A pair keeps the timeout that it is made with, for connecting.
    transportContext_->setTimeout(network.join_timeout);
    for (int peer = 0; peer < ranks; ++peer) {
      if (peer != own) transportContext_->createPair(peer);
    }
    transportContext_->setTimeout(call_timeout);
    setTimeout(call_timeout);
  }
};

class GlooTransport final : public executor::Transport {
 public:
  GlooTransport(gloo::Context& context, const std::vector<int>& members, std::size_t messages)
      : context_(context), members_(members), transfers_(messages) {}

  void start_send(const TransportMessage& message, const std::byte* from) override {
    start(message, const_cast<std::byte*>(from));
  }
  void start_receive(const TransportMessage& message, std::byte* to) override {
    start(message, to);
  }

  void wait(int first, int count) override {
    for (Transfer& it : std::span(transfers_).subspan(first, count)) {
      naming(it.peer, [&] { it.is_send ? it.buffer->waitSend() : it.buffer->waitRecv(); });
    }
  }

  // Gloo cannot be asked without waiting. Its thread moves the messages that have been started.
  bool test(int /*first*/, int /*count*/) override { return false; }

 private:
  struct Transfer {
    std::unique_ptr<gloo::transport::UnboundBuffer> buffer;
    int peer = 0;
    bool is_send = false;
  };

  // A buffer is made anew only when the memory moves, which it does not between timed calls.
  void start(const TransportMessage& message, std::byte* data) {
    Transfer& it = transfers_[message.number];
    const auto bytes = static_cast<std::size_t>(message.bytes);
    if (!it.buffer || it.buffer->ptr != data || it.buffer->size != bytes)
      it.buffer = context_.createUnboundBuffer(data, bytes);
    it.peer = message.peer;
    it.is_send = message.is_send;
    // Gloo's collectives have slots with a high byte, and so none of these.
    naming(it.peer, [&] {
      it.is_send ? it.buffer->send(it.peer, message.tag) : it.buffer->recv(it.peer, message.tag);
    });
  }

  template <class Action>
  void naming(int peer, Action action) const {
    try {
      action();
    } catch (const gloo::IoException& error) {
      throw MachineError(
          fmt::format("{}: {}", rendezvous::lost_connection("rank", members_[peer]), error.what()));
    }
  }

  gloo::Context& context_;
  const std::vector<int>& members_;
  std::vector<Transfer> transfers_;
};

}  // namespace

// Each pair listens until one caller has connected, whoever that is. So its address goes out with a
// password, which the caller must send back.
Mesh::Mesh(Network network, std::vector<int> members, int rank, const Exchange& exchange)
    : network_(std::move(network)),
      members_(std::move(members)),
      context_(std::make_shared<PairedContext>(network_, rank, static_cast<int>(members_.size()))) {
  std::vector<std::string> passwords(size());
  std::ranges::generate(passwords, rendezvous::random_key);
  std::vector<std::string> offers = passwords;
  for (int peer = 0; peer < size(); ++peer) {
    if (peer == rank) continue;
    const std::vector<char> address = context_->getPair(peer)->address().bytes();
    offers[peer].append(address.begin(), address.end());
  }
  offers = exchange(offers);
  for (int peer = 0; peer < size(); ++peer) {
    const auto length = std::ssize(passwords[peer]);
    if (peer != rank)
      context_->getPair(peer)->connect({offers[peer].begin() + length, offers[peer].end()});
    offers[peer].resize(length);
  }
  if (exchange_among(executor::all_ranks(size()), offers) != passwords)
    throw MachineError("a process that is no rank of this job has taken one of its connections");
}

std::vector<std::string> Mesh::exchange_among(const std::vector<int>& chosen,
                                              const std::vector<std::string>& texts) const {
  std::vector<std::string> received = texts;
  GlooTransport pairs(*context_, members_, 2 * chosen.size());
  int started = 0;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] == rank()) continue;
    const auto message = [&](bool is_send) {
      return TransportMessage{
          {}, std::ssize(texts[i]), chosen[i], executor::TransportTeam::tag, started++, is_send};
    };
    pairs.start_receive(message(false), reinterpret_cast<std::byte*>(received[i].data()));
    pairs.start_send(message(true), reinterpret_cast<const std::byte*>(texts[i].data()));
  }
  pairs.wait(0, started);
  return received;
}

std::unique_ptr<Mesh> Mesh::among(const std::vector<int>& chosen) const {
  std::vector<int> members;
  members.reserve(chosen.size());
  for (const int peer : chosen) members.push_back(members_[peer]);
  return std::make_unique<Mesh>(
      network_, members, static_cast<int>(std::ranges::find(chosen, rank()) - chosen.begin()),
      [&](const std::vector<std::string>& texts) { return exchange_among(chosen, texts); });
}

std::unique_ptr<executor::Transport> Mesh::transport(std::span<TransportMessage> messages,
                                                     Mode /*mode*/) const {
  return std::make_unique<GlooTransport>(*context_, members_, messages.size());
}

std::unique_ptr<measure::Team> Mesh::team_among(const std::vector<int>& members) const {
  return std::make_unique<executor::TransportTeam>(*this, members);
}

}  // namespace collscope::gloo_runtime
