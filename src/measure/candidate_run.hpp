// One candidate's way through a benchmark: set-up, checks, warm-up and timed blocks.
//
// Every rank takes the same decisions, from values on which the team has agreed.
#pragma once

#include "measure/interleaved_benchmark.hpp"
#include "measure/sampler.hpp"
#include "stats/stopping.hpp"
#include "support/random.hpp"

namespace collscope::measure {

/// What the candidates for one call share.
struct CallSetup {
  const MeasureContext& context;
  Call call;
  Split::Seat seat;
  std::uint64_t seed;
  std::uint64_t seeds_drawn = 0;
  /// These two are made once every candidate is prepared.
  std::unique_ptr<Workspace> workspace{};
  std::unique_ptr<StartSync> start{};

  std::uint64_t next_seed() { return support::mix(seed, seeds_drawn++); }
};

/// The steps are collective. One that fails commits the outcome, and so ends the run.
class CandidateRun {
 public:
  CandidateRun(CallSetup& setup, Candidate candidate)
      : setup_(&setup), candidate_(std::move(candidate)) {}

  bool is_running() const { return outcome_.status == Status::pending; }
  Count scratch_bytes() const { return prepared_ ? prepared_->scratch_bytes() : 0; }

  void prepare();
  void bind();
  void check_before_timing();
  /// Also finds out what a sample costs, which the first call overstates.
  void warm_up();
  /// Returns false once the stopping rule is met, or the block has failed.
  bool time_next_block();
  /// Takes the place of all timed blocks.
  void soak();
  void time_overlap();
  void profile();
  void check_after_timing();
  void commit(Status status, std::string reason);

 private:
  Team& team() const { return setup_->context.team; }
  const Method& method() const { return setup_->context.method; }
  int calls_per_sample() const { return method().calls_per_sample(setup_->call); }

  template <class Action>
  void time_set_up(Action action);
  Engagement engage();
  Refusal memory_shortage(Count scratch_bytes) const;
  CallCheck new_check();
  bool needs_late_ranks() const;
  bool is_known_to_be_long() const;
  bool warms_itself() const;
  std::optional<Samples> checked_samples(std::int64_t count);
  void take_block(std::int64_t warm_up, std::int64_t timed);
  void count_latest_block();

  CallSetup* setup_;
  Candidate candidate_;
  std::unique_ptr<Prepared> prepared_;
  Outcome outcome_{};
  std::vector<std::int64_t> samples_ns_;
  std::vector<double> sorted_timed_ns_;
  stats::SamplingState sampling_{};
};

}  // namespace collscope::measure
