// The first pass over the network, in which all nodes work at once, and what is usual in it.
#pragma once

#include "fabric/prober.hpp"
#include "fabric/switch_tree.hpp"

namespace collscope::fabric {

enum class Metric : std::uint8_t { bandwidth, latency };

inline NodePair ends_of(const PairReading& reading) {
  return {reading.from, reading.to};
}

/// More is better under both metrics.
inline double speed_of(const PairReading& reading, Metric metric) {
  return metric == Metric::bandwidth ? reading.bandwidth_gbs : 1.0 / reading.latency_us;
}

/// The value that a quarter of them reach, and 0 for none. Faults and traffic only ever take speed
/// away, so this shows what a link can do even if most of its partners are slow.
double upper_quartile(std::vector<float> speeds);

/// Indexed by distance, so that the first entry is unused. A 0 stands for no reading.
using ByDistance = std::vector<double>;

class Sweep {
 public:
  Sweep(const SwitchTree& tree, std::vector<FabricRound> rounds);

  const SwitchTree& tree() const { return *tree_; }
  /// By sender, and then by receiver.
  const std::vector<FabricRound>& readings() const { return by_sender_; }

  /// The upper quartiles of the messages that cross a link.
  ByDistance speeds_across(Uplink link, Direction direction, Metric metric) const;
  /// The same for a node, from a table.
  const ByDistance& speeds_of(int node, Direction direction, Metric metric) const {
    return of_nodes_[slot(direction, metric)][node];
  }
  /// What a healthy node gets. It is never less than at a greater distance.
  const ByDistance& usual(Metric metric) const { return usual_[static_cast<int>(metric)]; }
  /// The deviation of the bandwidths' logarithms among the nearest pairs; 0 for too few of them.
  double noise() const { return noise_; }
  const PairReading* find(NodePair message) const;

 private:
  static std::size_t slot(Direction direction, Metric metric) {
    return 2 * static_cast<std::size_t>(metric) + static_cast<std::size_t>(direction);
  }
  void find_usual(Metric metric);
  void find_noise();

  const SwitchTree* tree_;
  std::vector<FabricRound> by_sender_;
  std::vector<FabricRound> by_receiver_;
  std::array<std::vector<ByDistance>, 4> of_nodes_;
  std::array<ByDistance, 2> usual_;
  double noise_ = 0;
};

}  // namespace collscope::fabric
