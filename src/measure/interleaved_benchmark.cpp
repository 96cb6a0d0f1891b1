#include "measure/interleaved_benchmark.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "measure/check.hpp"
#include "measure/eviction.hpp"
#include "measure/overlap_probe.hpp"
#include "measure/profiler.hpp"
#include "stats/quantiles.hpp"
#include "stats/stopping.hpp"
#include "support/random.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

// Libraries open connections and fast paths during their first few dozen messages.
constexpr std::array further_warm_up_samples{8, 64};
constexpr std::int64_t warm_up_share_of_cap = 20;
// After a rival has had the caches, a block starts with this share of warm-up.
constexpr std::int64_t timed_per_warm_up = 10;
// A call this long refills the caches early on, and loses little by finding them cold.
constexpr std::int64_t self_warming_call_ns = 5'000'000;

// Stands in on the ranks of a group that sits a call out.
class Idle final : public Prepared {
 public:
  void run(const Buffers& /*buffers*/) override {}
};

struct CandidateState {
  Candidate rival;
  std::unique_ptr<Prepared> prepared{};
  Outcome outcome{};
  std::vector<std::int64_t> samples_ns{};
  std::vector<double> sorted_timed_ns{};
  SamplingState sampling{};

  bool is_running() const { return outcome.status == Status::pending; }
};

// Every rank takes the same decisions, from values on which the team has agreed.
class InterleavedBenchmark {
 public:
  InterleavedBenchmark(const MeasureContext& arena, const Call& call,
                       const std::vector<Candidate>& rivals, std::uint64_t seed)
      : arena_(arena),
        team_(arena.team),
        call_(call),
        seat_(call.split.seat_of(team_.rank(), call.ranks)),
        seed_(seed) {
    for (const Candidate& rival : rivals) entrants_.push_back({rival});
  }

  void run() {
    each_in_random_order([&](CandidateState& entrant) { prepare(entrant); });
    if (std::ranges::none_of(entrants_, &CandidateState::is_running) || !allocate()) return;
    each_in_random_order([&](CandidateState& entrant) { bind(entrant); });
    each_in_random_order([&](CandidateState& entrant) {
      check_before_timing(entrant);
      if (entrant.is_running() && !team_.is_simulated()) warm_up(entrant);
    });
    for (bool more = true; more;) {
      more = false;
      each_in_random_order(
          [&](CandidateState& entrant) { more = time_next_block(entrant) || more; });
    }
    if ((call_.mode != Mode::blocking || arena_.method.overlap) && call_.memory == Memory::host &&
        !team_.is_simulated()) {
      each_in_random_order([&](CandidateState& entrant) { time_overlap(entrant); });
    }
    if (arena_.method.phases)
      each_in_random_order([&](CandidateState& entrant) { profile(entrant); });
    each_in_random_order([&](CandidateState& entrant) {
      check_after_timing(entrant);
      if (entrant.is_running()) retire(entrant, Status::ok, "");
    });
  }

 private:
  std::uint64_t next_seed() { return mix(seed_, draws_++); }

  template <class Action>
  void each_in_random_order(Action action) {
    shuffle(entrants_, next_seed());
    for (CandidateState& entrant : entrants_) {
      if (entrant.is_running()) action(entrant);
    }
  }

  void begin(const CandidateState& entrant) {
    begin_case(team_, arena_.log, entrant.rival.case_id);
  }

  void retire(CandidateState& entrant, Status status, std::string reason) const {
    Outcome& outcome = entrant.outcome;
    outcome.status = status;
    outcome.reason = std::move(reason);
    outcome.calls_per_sample = arena_.method.calls_per_sample();
    if (status != Status::skipped && entrant.rival.implementation->runs_as_named()) {
      outcome.observed = entrant.rival.name;
    }
    arena_.log.commit(entrant.rival.case_id, outcome, entrant.samples_ns);
    entrant.prepared.reset();
  }

  std::optional<std::string> memory_shortage(Count scratch_bytes) {
    const Count needed = call_.buffer_bytes(seat_.rank) + scratch_bytes;
    std::optional<std::string> shortage;
    if (needed > arena_.memory_bytes) {
      shortage = fmt::format("rank {} needs {} of buffers, and its share of the free {} is {}",
                             team_.rank(), format_rough_size(static_cast<double>(needed)),
                             call_.memory == Memory::host ? "memory" : "device memory",
                             format_rough_size(static_cast<double>(arena_.memory_bytes)));
    }
    return team_.first_complaint(shortage);
  }

  void prepare(CandidateState& entrant) {
    Refusal refusal = entrant.rival.implementation->refuses(call_);
    if (!refusal && !ExactData::exists_for(call_)) {
      refusal = "the datatype has too few digits to check an average over so many ranks";
    }
    if (!refusal) refusal = memory_shortage(0);
    if (refusal) return retire(entrant, Status::skipped, *refusal);

    begin(entrant);
    std::optional<std::string> error;
    const std::int64_t start_ns = team_.now_ns();
    try {
      entrant.prepared = entrant.rival.implementation->prepare(call_);
      if (seat_.is_idle) entrant.prepared = std::make_unique<Idle>();
    } catch (const Unsupported& reason) {
      refusal = reason.what();
    } catch (const std::exception& failure) {
      error = fmt::format("rank {}, in set-up: {}", team_.rank(), failure.what());
    }
    entrant.outcome.setup_ns = team_.now_ns() - start_ns;
    team_.max({&entrant.outcome.setup_ns, 1});
    error = team_.first_complaint(error);
    if (error) return retire(entrant, Status::error, *error);
    refusal = team_.first_complaint(refusal);
    if (!refusal) refusal = memory_shortage(entrant.prepared->scratch_bytes());
    if (refusal) retire(entrant, Status::skipped, *refusal);
  }

  // Rivals share their buffers, so none gains from where its pages happen to lie.
  bool allocate() {
    Count scratch_bytes = 0;
    for (const CandidateState& entrant : entrants_) {
      if (entrant.prepared) {
        scratch_bytes = std::max(scratch_bytes, entrant.prepared->scratch_bytes());
      }
    }
    std::optional<std::string> failure;
    try {
      workspace_ = std::make_unique<Workspace>(call_, seat_.rank, scratch_bytes, arena_.space);
      const bool is_cold = arena_.method.cold && !team_.is_simulated();
      start_ = std::make_unique<StartSync>(
          team_, arena_.method, arena_.clock,
          is_cold ? make_evictor(*workspace_, call_.memory, arena_.space) : nullptr);
    } catch (const std::bad_alloc&) {
      failure = fmt::format(
          "rank {} cannot allocate {} of buffers; {}", team_.rank(),
          format_rough_size(static_cast<double>(call_.buffer_bytes(seat_.rank) + scratch_bytes)),
          call_.memory == Memory::host ? "see `ulimit -v`" : "the GPU is too full");
    }
    failure = team_.first_complaint(failure);
    if (!failure) return true;
    each_in_random_order(
        [&](CandidateState& entrant) { retire(entrant, Status::skipped, *failure); });
    return false;
  }

  void bind(CandidateState& entrant) {
    if (call_.mode != Mode::persistent && entrant.rival.implementation->space() == nullptr) return;
    begin(entrant);
    std::optional<std::string> error;
    std::int64_t time_ns = -team_.now_ns();
    try {
      entrant.prepared->bind(workspace_->buffers());
    } catch (const std::exception& failure) {
      error = fmt::format("rank {}, in set-up: {}", team_.rank(), failure.what());
    }
    team_.max({&(time_ns += team_.now_ns()), 1});
    entrant.outcome.setup_ns += time_ns;
    if (const auto first = team_.first_complaint(error)) retire(entrant, Status::error, *first);
  }

  void time_overlap(CandidateState& entrant) {
    begin(entrant);
    const Engagement engaged(*entrant.rival.implementation);
    const int calls = arena_.method.calls_per_sample();
    const double call_ns = median({entrant.samples_ns.begin(), entrant.samples_ns.end()}) / calls;
    const std::int64_t samples = std::clamp<std::int64_t>(
        entrant.sampling.taken, arena_.method.iterations > 0 ? 1 : 10, 500);
    CallCheck check = new_check(entrant);
    const OverlapResult result =
        measure_overlap(*start_, *entrant.prepared, workspace_->buffers(),
                        {call_ns, call_.progress_calls, samples, &check}, make_stencil_work());
    if (result.error) return retire(entrant, result.status, "timing overlap: " + *result.error);
    entrant.outcome.overlap = result.times;
  }

  void check_before_timing(CandidateState& entrant) {
    begin(entrant);
    const Engagement engaged(*entrant.rival.implementation);
    const CheckedCall result =
        check_first_calls(team_, *entrant.prepared, *workspace_, next_seed());
    entrant.outcome.first_call_ns = result.time_ns;
    if (result.status != Status::ok) {
      retire(entrant, result.status, "before timing: " + result.reason);
    }
  }

  void check_after_timing(CandidateState& entrant) {
    begin(entrant);
    const Engagement engaged(*entrant.rival.implementation);
    const int batch = arena_.method.calls_per_sample();
    const CheckedCall result =
        check_last_calls(team_, *entrant.prepared, *workspace_, next_seed(),
                         {batch > 1 ? std::ssize(entrant.samples_ns) * batch : 0,
                          entrant.rival.implementation->space() != nullptr});
    if (result.status != Status::ok) {
      retire(entrant, result.status, "after timing: " + result.reason);
    }
  }

  // Each block of calls has new data. A batch primes itself, and a cold call must not be primed.
  CallCheck new_check(const CandidateState& entrant) {
    const bool primes = arena_.method.sync != Sync::batch && !arena_.method.cold &&
                        !warms_itself(entrant) && CallCheck::needs_priming(call_);
    return {team_, *workspace_, *entrant.prepared, next_seed(),
            primes ? CallCheck::Kind::primed : CallCheck::Kind::repeated};
  }

  void take_block(CandidateState& entrant, std::int64_t warm_up, std::int64_t timed) {
    begin(entrant);
    const Engagement engaged(*entrant.rival.implementation);
    const std::int64_t start_ns = team_.now_ns() - arena_.start_ns;
    CallCheck check = new_check(entrant);
    std::int64_t arming_ns = team_.now_ns() - arena_.start_ns - start_ns;
    const Samples samples = take_samples(*start_, *entrant.prepared, workspace_->buffers(),
                                         warm_up + timed, arena_.method.calls_per_sample(), &check);
    if (samples.error) {
      const char* when = samples.status == Status::wrong ? "during timing: " : "";
      return retire(entrant, samples.status, when + *samples.error);
    }
    team_.max({&arming_ns, 1});
    Outcome& outcome = entrant.outcome;
    outcome.blocks.push_back({start_ns, warm_up, timed});
    for (const std::int64_t late : samples.late) {
      if (late >= warm_up) outcome.late.push_back(std::ssize(entrant.samples_ns) + late);
    }
    if (arena_.method.sync == Sync::window) {
      outcome.clock_error_ns = std::max(outcome.clock_error_ns.value_or(0), samples.clock_error_ns);
    }
    entrant.samples_ns.insert(entrant.samples_ns.end(), samples.times_ns.begin(),
                              samples.times_ns.end());
    entrant.sampling.spent_ns += arming_ns + samples.elapsed_ns;
    entrant.sampling.sample_cost_ns = samples.elapsed_ns / (warm_up + timed);
  }

  void profile(CandidateState& entrant) {
    constexpr std::int64_t most_calls = 200;
    begin(entrant);
    const Engagement engaged(*entrant.rival.implementation);
    const std::int64_t call_ns = entrant.sampling.sample_cost_ns / arena_.method.calls_per_sample();
    CallCheck check = new_check(entrant);
    const ProfileResult result = profile_call(
        {*start_, *arena_.clock, *entrant.prepared, workspace_->buffers(),
         name_of(call_.collective),
         std::min(arena_.method.time_per_case_ns / (call_ns + 1), most_calls), &check});
    if (result.error) return retire(entrant, result.status, "timing phases: " + *result.error);
    arena_.log.profile(entrant.rival.case_id, result.profile);
  }

  bool warms_itself(const CandidateState& entrant) const {
    if (team_.is_simulated()) return true;
    if (entrant.samples_ns.empty()) return false;
    // Nothing is gained by warming a cache that takes this long to empty again.
    const std::int64_t time_ns =
        arena_.method.cold ? entrant.sampling.sample_cost_ns : entrant.samples_ns.back();
    return time_ns > self_warming_call_ns * arena_.method.calls_per_sample();
  }

  // Hands the timed samples of the latest block to the stopping rule.
  void count_latest_block(CandidateState& entrant) const {
    const std::int64_t timed = entrant.outcome.blocks.back().timed;
    ++entrant.sampling.blocks;
    entrant.sampling.taken += timed;
    if (arena_.method.iterations > 0) return;
    std::vector<double>& sorted = entrant.sorted_timed_ns;
    const auto fresh =
        sorted.insert(sorted.end(), entrant.samples_ns.end() - timed, entrant.samples_ns.end());
    std::sort(fresh, sorted.end());
    std::inplace_merge(sorted.begin(), fresh, sorted.end());
    entrant.sampling.sorted_samples = sorted;
  }

  // Also finds out what a sample costs, which the first call overstates.
  void warm_up(CandidateState& entrant) {
    take_block(entrant, 1, 0);
    if (!entrant.is_running()) return;
    // The first agreed starts are missed, until the ranks have learnt how long agreeing takes.
    if (warms_itself(entrant) && entrant.outcome.first_call_ns > self_warming_call_ns &&
        arena_.method.sync != Sync::window) {
      // The checked call was warm-up enough, so this one was a sample.
      SampleBlock& block = entrant.outcome.blocks.back();
      std::swap(block.warm_up, block.timed);
      return count_latest_block(entrant);
    }
    const std::int64_t allowed_ns = arena_.method.time_per_case_ns / warm_up_share_of_cap;
    for (const std::int64_t samples : further_warm_up_samples) {
      if (!entrant.is_running() || samples * entrant.sampling.sample_cost_ns > allowed_ns) break;
      take_block(entrant, samples, 0);
    }
  }

  bool time_next_block(CandidateState& entrant) {
    const Method& method = arena_.method;
    const std::int64_t timed = next_block_samples(
        {method.precision, method.time_per_case_ns, method.iterations}, entrant.sampling);
    if (timed == 0) return false;
    take_block(entrant, warms_itself(entrant) ? 0 : 1 + timed / timed_per_warm_up, timed);
    if (entrant.is_running()) count_latest_block(entrant);
    return entrant.is_running();
  }

  const MeasureContext& arena_;
  Team& team_;
  Call call_;
  Split::Seat seat_;
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
  // It outlives the entrants, which may have registered its buffers.
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<StartSync> start_;
  std::vector<CandidateState> entrants_;
};

}  // namespace

void begin_case(Team& team, BenchmarkLog& log, int case_id) {
  log.begin(case_id);
  const bool stop = team.any(log.wants_to_stop());
  if (stop) throw BenchmarkStopped();
}

void run_contest(const MeasureContext& arena, const Call& call,
                 const std::vector<Candidate>& rivals, std::uint64_t seed) {
  InterleavedBenchmark(arena, call, rivals, seed).run();
}

}  // namespace collscope
