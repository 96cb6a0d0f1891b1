#include "executor/transport_team.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace collscope::executor {

TransportTeam::TransportTeam(const Peers& peers, std::vector<int> members)
    : members_(std::move(members)),
      rank_(static_cast<int>(std::ranges::find(members_, peers.rank()) - members_.begin())) {
  std::array<TransportMessage, 2> in_and_out{};
  transport_ = peers.transport(in_and_out, Mode::blocking);
}

TransportMessage TransportTeam::message(std::size_t values, int peer, bool is_send) const {
  return {.bytes = static_cast<Count>(values * sizeof(std::int64_t)),
          .peer = members_[(peer + size()) % size()],
          .tag = tag,
          .number = is_send ? 1 : 0,
          .is_send = is_send};
}

// A dissemination, in which hearing from a rank twice changes nothing.
void TransportTeam::max(std::span<std::int64_t> values) {
  std::vector<std::int64_t> heard(values.size());
  for (int distance = 1; distance < size(); distance *= 2) {
    transport_->send_receive(message(values.size(), rank() + distance, true),
                             reinterpret_cast<const std::byte*>(values.data()),
                             message(values.size(), rank() - distance, false),
                             reinterpret_cast<std::byte*>(heard.data()));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::max(values[i], heard[i]);
  }
}

// Down a binary tree, whose nodes are numbered from the root.
std::string TransportTeam::broadcast(std::string text, int root) {
  const int own = (rank() - root + size()) % size();
  if (own > 0) text = receive_text(root + (own - 1) / 2);
  for (const int child : {2 * own + 1, 2 * own + 2}) {
    if (child < size()) send_text(text, root + child);
  }
  return text;
}

// Every pair of ranks is connected anyway, so rank 0 hears from each.
std::vector<std::string> TransportTeam::gather(const std::string& text) {
  if (rank() != 0) {
    send_text(text, 0);
    return {};
  }
  std::vector<std::string> texts{text};
  for (int other = 1; other < size(); ++other) texts.push_back(receive_text(other));
  return texts;
}

void TransportTeam::send(std::span<const std::int64_t> values, int to) {
  transport_->send(message(values.size(), to, true),
                   reinterpret_cast<const std::byte*>(values.data()));
}

void TransportTeam::receive(std::span<std::int64_t> values, int from) {
  transport_->receive(message(values.size(), from, false),
                      reinterpret_cast<std::byte*>(values.data()));
}

std::vector<int> all_ranks(int ranks) {
  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Placement placement_by_label(measure::Team& team, std::uint64_t label) {
  std::vector<std::int64_t> labels(team.size());
  labels[team.rank()] = static_cast<std::int64_t>(label >> 1U);
  team.max(labels);
  std::map<std::int64_t, int> numbers;
  std::vector<int> nodes;
  nodes.reserve(labels.size());
  for (const std::int64_t it : labels)
    nodes.push_back(numbers.emplace(it, numbers.size()).first->second);
  return Placement(nodes);
}

}  // namespace collscope::executor
