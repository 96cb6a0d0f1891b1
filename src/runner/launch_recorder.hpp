// Brings what the ranks find to rank 0's files. A failure to write is kept for later, because only
// that rank knows of it.
#pragma once

#include <functional>

#include "measure/interleaved_benchmark.hpp"
#include "results/launch_log.hpp"

namespace collscope::runner {

class LaunchRecorder final : public measure::BenchmarkLog {
 public:
  LaunchRecorder(measure::Team& team, int round) : team_(team), round_(round) {}

  void begin(int case_id) override;
  void commit(int case_id, const Outcome& outcome,
              const std::vector<std::int64_t>& samples_ns) override;
  void profile(int case_id, const CallProfile& own) override;
  void dip(const Dip& found, bool names_this_rank) override;
  bool wants_to_stop() const override;
  /// Collective.
  void observe(int case_id, const Call& call, const Observation& seen);

  void write(const std::function<void(results::LaunchWriter&)>& action);

  std::unique_ptr<results::LaunchWriter> writer;  // on rank 0
  /// Stored with each profile.
  Links links;
  std::optional<std::string> write_error;
  bool has_failure = false;
  /// The quickest call of each case that is `ok`, by id. It is the same on every rank.
  std::map<int, double> least_call_ns;

 private:
  /// Collective.
  bool is_in_sample(const RankProfile& own);

  measure::Team& team_;
  int round_;
};

}  // namespace collscope::runner
