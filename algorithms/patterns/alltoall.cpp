#include <algorithm>
#include <span>

#include <collscope/patterns/alltoall.hpp>

namespace collscope {

void direct_alltoall(const Builder& b, const std::vector<Turn>& turns, Count window) {
  const Blocks in = b.sent_blocks(apart_from_output(b, b.input()));
  const Blocks out = b.received_blocks(b.output());
  b.copy(out[b.rank()], b.sent_blocks(b.input())[b.rank()]);
  for (Count first = 0; first < std::ssize(turns); first += window) {
    StepBuilder step = b.step();
    for (Count k = first; k < std::min<Count>(first + window, std::ssize(turns)); ++k) {
      const auto [to, from] = turns[k];
      if (from >= 0) step.recv(from, out[from]);
      if (to >= 0) step.send(to, in[to]);
    }
  }
}

std::vector<Turn> shifted_turns(const Builder& b) {
  std::vector<Turn> turns;
  for (int k = 1; k < b.size(); ++k) {
    turns.push_back({wrap(b.rank() + k, b.size()), wrap(b.rank() - k, b.size())});
  }
  return turns;
}

std::vector<std::vector<int>> groups_of(const Placement& placement, Count nodes_per_group) {
  std::vector<std::vector<int>> groups;
  for (int node = 0; node < placement.nodes(); ++node) {
    if (node % nodes_per_group == 0) groups.emplace_back();
    std::ranges::copy(placement.members(node), std::back_inserter(groups.back()));
  }
  return groups;
}

Parameter group_parameter() {
  return {"group", Parameter::Kind::integer, "1", "consecutive nodes in a group", 1};
}

Relay::Relay(const Builder& b, int size, std::function<int(int)> rank_at)
    : b_(b), rank_at_(std::move(rank_at)) {
  const Blocks in = b.sent_blocks(b.input());
  for (int offset = 0; offset < size; ++offset) items_.push_back({0, offset, in[rank_at_(offset)]});
}

void Relay::step(const std::vector<Hop>& hops) {
  std::vector<Message> sends;
  std::vector<Message> receives;
  std::vector<Item> arrivals;
  const Blocks blocks = b_.blocks({Buffer::input, 0, b_.problem().count});
  for (const Hop& hop : hops) {
    const auto leaving = std::span(
        std::stable_partition(items_.begin(), items_.end(),
                              [&](const Item& item) { return !hop.carries(item.destination); }),
        items_.end());
    std::vector<Range> places;
    for (const Item& item : leaving) places.push_back(item.place);
    places = coalesce(places);

    const Range outgoing = places.size() == 1 ? places[0] : b_.scratch(total_count(places));
    pack(b_, outgoing, places);
    sends.push_back({rank_at_(hop.to), outgoing});

    // Fresh scratch is consecutive, so the arriving blocks make one message.
    Range incoming = b_.scratch(0);
    for (const Item& item : leaving) {
      const int source = hop.from_sender(item.source);
      const int destination = hop.from_sender(item.destination);
      const Count count = pair_count(b_.problem(), blocks, rank_at_(source), rank_at_(destination));
      arrivals.push_back({source, destination, b_.scratch(count)});
      incoming.count += count;
    }
    receives.push_back({rank_at_(hop.from), incoming});
    items_.resize(items_.size() - leaving.size());
  }
  StepBuilder step = b_.step();
  for (const auto& [peer, range] : sends) step.send(peer, range);
  for (const auto& [peer, range] : receives) step.recv(peer, range);
  items_.insert(items_.end(), arrivals.begin(), arrivals.end());
}

void Relay::deliver() const {
  const Blocks out = b_.received_blocks(b_.output());
  StepBuilder step = b_.step();
  for (const Item& item : items_) step.copy(out[rank_at_(item.source)], item.place);
}

}  // namespace collscope
