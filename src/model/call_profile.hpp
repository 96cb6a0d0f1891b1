// Where the time of a call went, in one launch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <collscope/tracer.hpp>

namespace collscope {

struct Stage {
  std::string phase;
  /// Long schedules are timed in runs of steps. Both are 0 for code that has no steps.
  int step = 0;
  int last_step = 0;
  Activity activity = Activity::other;
  Count bytes = 0;
  double time_ns = 0;
};

struct RankProfile {
  /// How long after the first rank this one entered the call.
  double arrival_ns = 0;
  /// How long it was asleep, or kept from its processor.
  double off_cpu_ns = 0;
  std::vector<Stage> stages{};
  /// One call of median length, whose stages follow each other from `timeline_start_ns` on.
  std::vector<Stage> timeline{};
  double timeline_start_ns = 0;
  /// It differs from the position among a profile's ranks where those are a sample.
  int rank = 0;
};

/// From a ping-pong between two ranks.
struct LinkSpeed {
  double latency_ns = 0;
  double bytes_per_ns = 0;
};

/// A node whose messages are slow with every partner.
struct SlowPort {
  /// Its first rank.
  int rank = 0;
  bool is_inward = false;
  double slowdown = 1;
};

struct Links {
  /// These two are of the quickest pair of nodes that was tried.
  std::optional<LinkSpeed> within_node{};
  std::optional<LinkSpeed> between_nodes{};
  std::vector<SlowPort> slow_ports{};
};

struct CallProfile {
  /// The medians of alternating blocks of calls.
  double untraced_ns = 0;
  double traced_ns = 0;
  double clock_error_ns = 0;
  Links links{};
  /// In ascending order: all, or a sample of a large launch. Until it is gathered, only a rank's
  /// own.
  std::vector<RankProfile> ranks{};
};

}  // namespace collscope
