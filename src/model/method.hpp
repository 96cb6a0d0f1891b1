// How cases are measured: the `measure` part of an experiment.
#pragma once

#include <array>
#include <cstdint>

#include <collscope/case.hpp>

#include "model/skew.hpp"

namespace collscope {

enum class Sync {
  barrier,     ///< one call per sample, after a barrier
  batch,       ///< back-to-back calls per sample
  window,      ///< one call per sample, from an agreed time on the global clock
  nccl_tests,  ///< a batch through rotating buffers, on the host's clock, averaged over the ranks
};
inline constexpr std::array sync_names{"barrier", "batch", "window", "nccl-tests"};
inline const char* name_of(Sync sync) {
  return sync_names.at(static_cast<std::size_t>(sync));
}

/// Where a call finds its buffers.
enum class Cache {
  hot,      ///< as the same call left them
  cold,     ///< out of the caches
  written,  ///< with the input just written by its rank, as in an application
};
inline constexpr std::array cache_names{"hot", "cold", "written"};
inline const char* name_of(Cache cache) {
  return cache_names.at(static_cast<std::size_t>(cache));
}

/// A batch is as long as nccl-tests' default.
inline constexpr int calls_in_batch = 20;

/// What the run so far says about one case of a launch.
struct CaseAdvice {
  /// Of one call; 0 if there is none.
  double forecast_ns = 0;
  /// The least time that any algorithm has shown for the same call; 0 if none has one.
  double best_ns = 0;
  /// A wildcard chose it and it has no time yet, so it is skipped if it proves hopeless.
  bool may_skip = false;
  /// It has passed all checks in an earlier launch.
  bool is_checked = false;
};

struct Method {
  int launches = 6;
  Sync sync = Sync::barrier;
  double precision = 0.02;
  /// In each launch.
  std::int64_t time_per_case_ns = 25'000'000;
  /// Samples in each launch; 0 adapts.
  std::int64_t iterations = 0;
  std::int64_t timeout_ns = 120'000'000'000;

  /// Whether an untimed launch finds out which algorithms the library runs.
  bool observe = true;
  /// The most ranks at which that launch counts messages by peer, which connects every pair.
  int traffic_ranks = 512;
  Cache cache = Cache::hot;
  /// Whether a further pass times the parts of each call.
  bool phases = false;
  Skew skew{};
  /// Overlap is measured for blocking calls too.
  bool overlap = false;
  /// The length of a soak test; 0 for none.
  std::int64_t duration_ns = 0;

  bool is_batched() const { return sync == Sync::batch || sync == Sync::nccl_tests; }
  /// Whether a sample is meant to show the state that its first call meets.
  bool isolates_calls() const { return cache != Cache::hot || skew.delay_ns > 0; }
  int calls_per_sample(const Call& call) const;
};

}  // namespace collscope
