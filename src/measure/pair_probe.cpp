#include "measure/pair_probe.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "stats/quantiles.hpp"
#include "support/random.hpp"

namespace collscope::measure {
namespace {

constexpr int round_trips = 24;
// On a slow link, fewer messages are timed than were asked for.
constexpr std::int64_t longest_transfer_ns = 300'000'000;

std::int64_t payload_word(int sender, std::size_t position) {
  return static_cast<std::int64_t>(support::mix(sender, position));
}

}  // namespace

PairProbe::PairProbe(Team& team, Count message_bytes, int iterations)
    : team_(team),
      words_(std::max<std::size_t>(message_bytes / sizeof(std::int64_t), 1)),
      iterations_(iterations) {}

// A simulation has all ranks in one process, and they share one buffer.
void PairProbe::allocate() {
  static std::weak_ptr<GuardedBuffer> simulated;
  if (team_.is_simulated()) buffer_ = simulated.lock();
  const bool is_new = buffer_ == nullptr;
  if (is_new) {
    buffer_ = std::make_shared<GuardedBuffer>(2 * words_ * sizeof(std::int64_t), host_memory());
    if (team_.is_simulated()) simulated = buffer_;
  }
  out_ = {reinterpret_cast<std::int64_t*>(buffer_->data()), words_};
  in_ = {out_.data() + words_, words_};
  for (std::size_t i = 0; is_new && i < words_; ++i) out_[i] = payload_word(team_.rank(), i);
}

// The lower quartile leaves out the trips that open the connection, and those that were
// interrupted.
double PairProbe::ping(int partner) {
  std::array<double, round_trips> times_ns{};
  const std::span taken(times_ns.data(), team_.is_simulated() ? 1 : round_trips);
  for (double& time_ns : taken) {
    const std::int64_t start_ns = team_.now_ns();
    team_.send({}, partner);
    team_.receive({}, partner);
    time_ns = static_cast<double>(team_.now_ns() - start_ns) / 2;
  }
  std::ranges::sort(taken);
  return std::max(stats::quantile(taken, 0.25), 1.0);
}

void PairProbe::pong(int partner) {
  for (int trip = 0; trip < (team_.is_simulated() ? 1 : round_trips); ++trip) {
    team_.receive({}, partner);
    team_.send({}, partner);
  }
}

// A message's time ends with the receiver's empty answer, and its first word says whether another
// follows. The first message only warms up.
double PairProbe::send_messages(int partner) {
  std::vector<double> times_ns;
  times_ns.reserve(iterations_ + 1);
  const std::int64_t begin_ns = team_.now_ns();
  for (bool is_last = false; !is_last;) {
    const std::int64_t start_ns = team_.now_ns();
    is_last = team_.is_simulated() || std::ssize(times_ns) == iterations_ ||
              (!times_ns.empty() && start_ns - begin_ns > longest_transfer_ns);
    out_[0] = is_last ? 0 : 1;
    team_.send(out_, partner);
    team_.receive({}, partner);
    times_ns.push_back(static_cast<double>(team_.now_ns() - start_ns));
  }
  if (times_ns.size() > 1) times_ns.erase(times_ns.begin());
  return static_cast<double>(out_.size_bytes()) / std::max(stats::median(times_ns), 1.0);
}

void PairProbe::receive_messages(int partner) {
  do {
    team_.receive(in_, partner);
    team_.send({}, partner);
  } while (!team_.is_simulated() && in_[0] != 0);
}

LinkSpeed PairProbe::measure(const Matching& ranks) {
  const int rank = team_.rank();
  const auto own = std::ranges::find_if(
      ranks, [&](const NodePair& pair) { return pair.first == rank || pair.second == rank; });
  const bool takes_part = own != ranks.end();
  const NodePair pair = takes_part ? *own : NodePair{-1, -1};
  if (takes_part && !buffer_) allocate();
  LinkSpeed speed;
  team_.barrier();
  for (const auto& [from, to] : {pair, pair.reversed()}) {
    if (from == rank) speed.latency_ns = ping(to);
    if (to == rank) pong(from);
  }
  for (const auto& [from, to] : {pair, pair.reversed()}) {
    team_.barrier();
    if (from == rank) speed.bytes_per_ns = send_messages(to);
    if (to == rank) receive_messages(from);
  }
  team_.barrier();
  const int partner = pair.first + pair.second - rank;
  for (std::size_t i = 1; takes_part && !team_.is_simulated() && i < words_; ++i) {
    if (in_[i] == payload_word(partner, i)) continue;
    throw std::runtime_error(fmt::format("byte {} of a message from rank {} arrived changed",
                                         i * sizeof(std::int64_t), partner));
  }
  return speed;
}

}  // namespace collscope::measure
