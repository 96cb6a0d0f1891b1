// Measures the candidates for one call against each other, within one launch.
#pragma once

#include <collscope/implementation.hpp>

#include "measure/global_clock.hpp"
#include "measure/memory_space.hpp"
#include "model/call_profile.hpp"
#include "model/dip.hpp"
#include "model/method.hpp"
#include "model/outcome.hpp"

namespace collscope::measure {

struct Candidate {
  int case_id;
  std::string name;
  Implementation* implementation;
  CaseAdvice advice{};
};

/// Receives the progress and the results of a benchmark, on every rank.
class BenchmarkLog {
 public:
  virtual ~BenchmarkLog() = default;
  /// The case's code is about to run, so a crash or hang from here on is its fault.
  virtual void begin(int case_id) = 0;
  /// `samples_ns` holds all the outcome's blocks, warm-up included.
  virtual void commit(int case_id, const Outcome& outcome,
                      const std::vector<std::int64_t>& samples_ns) = 0;
  /// Called before the case's commit, with this rank's part of the profile. It may communicate.
  virtual void profile(int /*case_id*/, const CallProfile& /*own*/) {}
  /// Called when a dip of a soak test is found, and again as it grows. It may communicate, since
  /// the dip does not list its ranks yet.
  virtual void dip(const Dip& /*dip*/, bool /*names_this_rank*/) {}
  /// If one rank says so, all leave before the next block.
  virtual bool wants_to_stop() const { return false; }
};

/// Thrown on every rank at once, because a log asked to stop.
class BenchmarkStopped : public std::exception {};

/// Logs that a case is about to run; no rank goes on before that is done. Collective. Throws
/// BenchmarkStopped.
void begin_case(Team& team, BenchmarkLog& log, int case_id);

/// What the benchmarks of one launch share.
struct MeasureContext {
  Team& team;
  BenchmarkLog& log;
  /// Its `duration_ns` is that of one case.
  Method method;
  /// This rank's share of the free memory in `space`.
  Count memory_bytes;
  std::int64_t start_ns;
  MemorySpace& space = host_memory();
  /// Needed for `window` and for phases.
  GlobalClock* clock = nullptr;
};

/// Checks each candidate, times them in checked blocks of seeded random order until each meets the
/// stopping rule, checks them again, and commits one outcome for each. Collective.
void run_interleaved_benchmark(const MeasureContext& context, const Call& call,
                               const std::vector<Candidate>& candidates, std::uint64_t seed);

}  // namespace collscope::measure
