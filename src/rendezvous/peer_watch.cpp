#include "rendezvous/peer_watch.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

namespace collscope::rendezvous {
namespace {

// Nothing if the other end has gone without a word.
std::optional<std::string> next_message(const Connection& connection) {
  try {
    return connection.receive(never, 1 << 16);
  } catch (const ConnectionError&) {
    return std::nullopt;
  }
}

void send_unless_gone(const Connection& connection, const std::string& message) {
  try {
    connection.send(message);
  } catch (const ConnectionError&) {
    return;
  }
}

}  // namespace

PeerWatch::PeerWatch(Star star, LossHandler on_loss)
    : star_(std::move(star)), on_loss_(std::move(on_loss)), stop_event_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_event_.is_open()) throw MachineError("too many files are open; raise `ulimit -n`");
  thread_ = std::thread([this] { watch(); });
}

// A rank stops watching before the process that it watches may end.
void PeerWatch::leave() {
  if (star_.rank() != 0) {
    stop();
    send_unless_gone(star_.to(0), "");
    next_message(star_.to(0));
    return;
  }
  for (int other = 1; other < star_.size(); ++other) next_message(star_.to(other));
  stop();
  tell_others("");
}

void PeerWatch::watch() const {
  const bool is_hub = star_.rank() == 0;
  // What reaches rank 0 is for `leave`, and what reaches the others names a loss.
  const short events = is_hub ? POLLRDHUP : POLLIN;
  std::vector<pollfd> watched(is_hub ? star_.size() : 1);
  for (int other = 0; other < std::ssize(watched); ++other)
    watched[other] = {star_.to(other).descriptor(), events, 0};
  watched.push_back({stop_event_.descriptor(), POLLIN, 0});
  while (poll(watched.data(), watched.size(), -1) <= 0) continue;
  if (watched.back().revents != 0) return;

  const auto gone = std::ranges::find_if(watched, [](pollfd it) { return it.revents != 0; });
  const std::string loss = lost_connection("rank", static_cast<int>(gone - watched.begin()));
  if (is_hub) tell_others(loss);
  on_loss_(is_hub ? loss : next_message(star_.to(0)).value_or(loss));
}

void PeerWatch::tell_others(const std::string& message) const {
  for (int other = 1; other < star_.size(); ++other) send_unless_gone(star_.to(other), message);
}

void PeerWatch::stop() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_event_.descriptor(), 1);
  thread_.join();
}

}  // namespace collscope::rendezvous
