// The model that is fitted: LogGP (Alexandrov and others, SPAA 1995) with a latency and a bandwidth
// for each of four ranges of message sizes, as in SMPI (Degomme and others, IEEE TPDS 28(8), 2017),
// on a two-level fat tree. It has the terms that SimGrid charges for, so that a fit takes no
// simulations.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "calibrate/message_steps.hpp"

namespace collscope::calibrate {

inline constexpr std::size_t protocols = 4;

/// The positions of the costs. Each protocol has its own latency and its own time for a byte.
enum Term : std::size_t {
  link_latency = 0,
  link_byte = link_latency + protocols,
  message_overhead = link_byte + protocols,
  /// Each is followed by the same beyond the cache.
  reduced_byte,
  copied_byte = reduced_byte + 2,
  /// These two are within a node, for the first protocol. The others scale as the links' do.
  node_latency = copied_byte + 2,
  node_byte,
  term_count,
};
using Terms = std::array<double, term_count>;

struct NetworkModel {
  /// A message above a threshold takes the next protocol.
  std::array<Count, protocols - 1> thresholds_bytes{4 << 10, 256 << 10, 16 << 20};
  /// Local work on more bytes than this has rates of its own.
  Count cache_bytes = 4 << 20;
  /// Of each switch.
  int uplinks = nodes_per_leaf;
  Terms costs_ns{500, 500, 500, 500, 0.1, 0.1, 0.1, 0.1, 200, 0.1, 0.1, 0.05, 0.05, 300, 0.1};

  /// Shorter messages are sent before their receive has started. SimGrid allows up to 64 KiB.
  Count eager_bytes() const { return std::min<Count>(thresholds_bytes[0] + 1, 64 << 10); }
  /// How often a call pays each cost.
  Terms amounts_of(const CallSteps& call) const;
  double time_ns(const CallSteps& call) const;
};

struct Sample {
  const CallSteps* call;
  double time_ns;
};

/// Minimises the sum of the absolute logarithms of the errors, so that a few disturbed cases do not
/// bend the fit.
NetworkModel fit_network(const std::vector<Sample>& samples);

/// As a SimGrid platform that grows to any number of nodes.
std::string to_platform(const NetworkModel& model);
/// Every such platform holds this text.
inline constexpr const char* platform_mark = "Fitted by `collscope calibrate`";

}  // namespace collscope::calibrate
