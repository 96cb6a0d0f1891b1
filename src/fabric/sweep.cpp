#include "fabric/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "stats/quantiles.hpp"

namespace collscope::fabric {

double upper_quartile(std::vector<float> speeds) {
  if (speeds.empty()) return 0;
  const auto at = speeds.begin() + (3 * (std::ssize(speeds) - 1) + 3) / 4;
  std::ranges::nth_element(speeds, at);
  return *at;
}

Sweep::Sweep(const SwitchTree& tree, std::vector<FabricRound> rounds)
    : tree_(&tree), by_sender_(tree.nodes()), by_receiver_(tree.nodes()) {
  for (FabricRound& own : by_sender_) own.reserve(rounds.size());
  for (FabricRound& round : rounds) {
    for (const PairReading& reading : std::exchange(round, {}))
      by_sender_.at(reading.from).push_back(reading);
  }
  for (FabricRound& own : by_receiver_) own.reserve(rounds.size());
  for (FabricRound& own : by_sender_) {
    std::ranges::sort(own, {}, &PairReading::to);
    const auto is_repeat = [](const PairReading& a, const PairReading& b) { return a.to == b.to; };
    own.erase(std::unique(own.begin(), own.end(), is_repeat), own.end());
    for (const PairReading& reading : own) by_receiver_.at(reading.to).push_back(reading);
  }
  for (const Metric metric : {Metric::bandwidth, Metric::latency}) {
    for (const Direction direction : both_directions) {
      for (int node = 0; node < tree.nodes(); ++node)
        of_nodes_[slot(direction, metric)].push_back(speeds_across({0, node}, direction, metric));
    }
    find_usual(metric);
  }
  find_noise();
}

ByDistance Sweep::speeds_across(Uplink link, Direction direction, Metric metric) const {
  std::vector<std::vector<float>> speeds(tree_->tiers() + 1);
  for (const int node : tree_->below(link)) {
    for (const PairReading& it : (direction == Direction::out ? by_sender_ : by_receiver_)[node]) {
      const int distance = tree_->distance(it.from, it.to);
      if (distance > link.tier)
        speeds[distance].push_back(static_cast<float>(speed_of(it, metric)));
    }
  }
  ByDistance quartiles;
  for (std::vector<float>& it : speeds) quartiles.push_back(upper_quartile(std::move(it)));
  return quartiles;
}

void Sweep::find_usual(Metric metric) {
  ByDistance& usual = usual_[static_cast<int>(metric)];
  usual.resize(tree_->tiers() + 1);
  double further = 0;
  for (int distance = tree_->tiers(); distance > 0; --distance) {
    std::vector<float> speeds;
    for (const Direction direction : both_directions) {
      for (const ByDistance& own : of_nodes_[slot(direction, metric)]) {
        if (own[distance] > 0) speeds.push_back(static_cast<float>(own[distance]));
      }
    }
    if (speeds.empty()) continue;
    further = usual[distance] = std::max(upper_quartile(std::move(speeds)), further);
  }
}

// Only the upper half is free of faults. Its two quantiles lie 1.28 deviations apart.
void Sweep::find_noise() {
  constexpr std::size_t fewest = 100;
  constexpr std::size_t most = 1 << 17;
  const ByDistance& speeds = usual(Metric::bandwidth);
  const auto nearest =
      std::ranges::find_if(speeds, [](double it) { return it > 0; }) - speeds.begin();
  std::vector<double> logarithms;
  for (const FabricRound& own : by_sender_) {
    if (logarithms.size() > most) break;
    for (const PairReading& it : own) {
      if (tree_->distance(it.from, it.to) == nearest)
        logarithms.push_back(std::log(it.bandwidth_gbs));
    }
  }
  if (logarithms.size() < fewest) return;
  std::ranges::sort(logarithms);
  noise_ = (stats::quantile(logarithms, 0.9) - stats::quantile(logarithms, 0.5)) / 1.28;
}

const PairReading* Sweep::find(NodePair message) const {
  const FabricRound& own = by_sender_[message.first];
  const auto found = std::ranges::lower_bound(own, message.second, {}, &PairReading::to);
  return found != own.end() && found->to == message.second ? &*found : nullptr;
}

}  // namespace collscope::fabric
