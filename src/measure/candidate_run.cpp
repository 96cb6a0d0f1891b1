#include "measure/candidate_run.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "measure/check.hpp"
#include "measure/overlap_probe.hpp"
#include "measure/profiler.hpp"
#include "measure/soak.hpp"
#include "stats/quantiles.hpp"
#include "support/units.hpp"

namespace collscope::measure {
namespace {

// Libraries open connections and fast paths during their first few dozen messages.
constexpr std::array further_warm_up_samples{8, 64};
constexpr std::int64_t warm_up_share_of_cap = 20;
// Other candidates evict the caches, so a block starts with one warm-up sample for this many timed.
constexpr std::int64_t timed_per_warm_up = 10;
// A call this long refills the caches early on, and loses little by finding them cold.
constexpr std::int64_t self_warming_call_ns = 5'000'000;

constexpr double long_call_ns = 200'000;

// Stands in on the ranks of a group that sits a call out.
class Idle final : public Prepared {
 public:
  void run(const Buffers& /*buffers*/) override {}
  bool is_timed() const override { return false; }
};

}  // namespace

void CandidateRun::commit(Status status, std::string reason) {
  outcome_.status = status;
  outcome_.reason = std::move(reason);
  outcome_.calls_per_sample = calls_per_sample();
  if (status != Status::skipped && candidate_.implementation->runs_as_named()) {
    outcome_.observed = candidate_.name;
  }
  setup_->context.log.commit(candidate_.case_id, outcome_, samples_ns_);
  prepared_.reset();
}

Refusal CandidateRun::memory_shortage(Count scratch_bytes) const {
  const Count needed = setup_->call.buffer_bytes(setup_->seat.rank) + scratch_bytes;
  std::optional<std::string> shortage;
  if (needed > setup_->context.memory_bytes) {
    shortage =
        fmt::format("rank {} needs {} of buffers, and its share of the free {} is {}",
                    team().rank(), support::format_rough_size(static_cast<double>(needed)),
                    setup_->call.memory == Memory::host ? "memory" : "device memory",
                    support::format_rough_size(static_cast<double>(setup_->context.memory_bytes)));
  }
  return team().first_complaint(shortage);
}

template <class Action>
void CandidateRun::time_set_up(Action action) {
  begin_case(team(), setup_->context.log, candidate_.case_id);
  std::optional<std::string> error;
  const std::int64_t start_ns = team().now_ns();
  try {
    action();
  } catch (const std::exception& failure) {
    error = fmt::format("rank {}, in set-up: {}", team().rank(), failure.what());
  }
  std::int64_t time_ns = team().now_ns() - start_ns;
  team().max({&time_ns, 1});
  outcome_.setup_ns += time_ns;
  if (const auto first = team().first_complaint(error)) commit(Status::error, *first);
}

// Logs that the candidate is about to run, and keeps its settings in force while the result lives.
Engagement CandidateRun::engage() {
  begin_case(team(), setup_->context.log, candidate_.case_id);
  return Engagement(*candidate_.implementation);
}

void CandidateRun::prepare() {
  Refusal refusal = candidate_.implementation->refuses(setup_->call);
  if (!refusal && !ExactData::exists_for(setup_->call)) {
    refusal = "the datatype has too few digits to check an average over so many ranks";
  }
  if (!refusal) refusal = memory_shortage(0);
  if (refusal) return commit(Status::skipped, *refusal);

  time_set_up([&] {
    try {
      prepared_ = candidate_.implementation->prepare(setup_->call);
      if (setup_->seat.is_idle) prepared_ = std::make_unique<Idle>();
    } catch (const Unsupported& reason) {
      refusal = reason.what();
    }
  });
  if (!is_running()) return;
  refusal = team().first_complaint(refusal);
  if (!refusal) refusal = memory_shortage(prepared_->scratch_bytes());
  if (refusal) commit(Status::skipped, *refusal);
}

void CandidateRun::bind() {
  if (setup_->call.mode != Mode::persistent && candidate_.implementation->space() == nullptr)
    return;
  time_set_up([&] { prepared_->bind(setup_->workspace->buffers()); });
}

void CandidateRun::time_overlap() {
  const Engagement engaged = engage();
  const int calls = calls_per_sample();
  const double call_ns = stats::median({samples_ns_.begin(), samples_ns_.end()}) / calls;
  const std::int64_t samples =
      std::clamp<std::int64_t>(sampling_.taken, method().iterations > 0 ? 1 : 10, 500);
  CallCheck check = new_check();
  const OverlapResult result =
      measure_overlap(*setup_->start, *prepared_, setup_->workspace->buffers(),
                      {call_ns, setup_->call.progress_calls, samples, &check}, make_stencil_work());
  if (result.error) return commit(result.status, "timing overlap: " + *result.error);
  outcome_.overlap = result.times;
}

bool CandidateRun::is_known_to_be_long() const {
  return !needs_late_ranks() && candidate_.advice.forecast_ns > self_warming_call_ns &&
         method().sync == Sync::barrier && method().cache != Cache::cold;
}

void CandidateRun::check_before_timing() {
  if (is_known_to_be_long()) {
    // The first call is the block's warm-up, which is checked as every sample is.
    take_block(1, 1);
    if (!is_running()) return;
    outcome_.first_call_ns = samples_ns_.front();
    return count_latest_block();
  }
  const Engagement engaged = engage();
  const CheckedCall result = (needs_late_ranks() ? check_first_calls : check_one_call)(
      team(), *prepared_, *setup_->workspace, setup_->next_seed());
  outcome_.first_call_ns = result.time_ns;
  if (result.status != Status::ok) {
    commit(result.status, "before timing: " + result.reason);
  }
}

// The calls with late ranks expose an algorithm that returns too early, which it would do in any
// launch. Where they are a large part of a case's time, its first launch makes them for all.
bool CandidateRun::needs_late_ranks() const {
  return !candidate_.advice.is_checked || method().is_batched() ||
         candidate_.advice.forecast_ns < long_call_ns ||
         setup_->call.collective == Collective::barrier;
}

void CandidateRun::check_after_timing() {
  if (!needs_late_ranks()) return;
  const Engagement engaged = engage();
  const int batch = calls_per_sample();
  const CheckedCall result = check_last_calls(
      team(), *prepared_, *setup_->workspace, setup_->next_seed(),
      {batch > 1 && !is_between_two(setup_->call.collective) ? std::ssize(samples_ns_) * batch : 0,
       candidate_.implementation->space() != nullptr});
  if (result.status != Status::ok) {
    commit(result.status, "after timing: " + result.reason);
  }
}

// Each block of calls has new data. A batch primes itself, and only a hot call may be primed.
CallCheck CandidateRun::new_check() {
  using enum CallCheck::Kind;
  const bool primes = !method().is_batched() && method().cache == Cache::hot && !warms_itself() &&
                      CallCheck::needs_priming(setup_->call);
  const CallCheck::Kind unprimed = method().cache == Cache::written ? rewritten : repeated;
  return {team(), *setup_->workspace, *prepared_, setup_->next_seed(), primes ? primed : unprimed};
}

// Commits a failure, and then returns nothing.
std::optional<Samples> CandidateRun::checked_samples(std::int64_t count) {
  const std::int64_t start_ns = team().now_ns();
  CallCheck check = new_check();
  std::int64_t arming_ns = team().now_ns() - start_ns;
  Samples samples = take_samples(*setup_->start, *prepared_, setup_->workspace->buffers(), count,
                                 calls_per_sample(), &check);
  if (samples.error) {
    const char* when = samples.status == Status::wrong ? "during timing: " : "";
    commit(samples.status, when + *samples.error);
    return std::nullopt;
  }
  team().max({&arming_ns, 1});
  sampling_.spent_ns += arming_ns + samples.elapsed_ns;
  sampling_.sample_cost_ns = samples.elapsed_ns / count;
  return samples;
}

void CandidateRun::soak() {
  const Engagement engaged = engage();
  SoakedSamples kept = run_soak(setup_->context, candidate_.case_id, sampling_.sample_cost_ns,
                                [this](std::int64_t count) { return checked_samples(count); });
  if (!is_running()) return;
  outcome_.blocks = std::move(kept.blocks);
  outcome_.late.clear();
  samples_ns_ = std::move(kept.times_ns);
}

void CandidateRun::take_block(std::int64_t warm_up, std::int64_t timed) {
  const Engagement engaged = engage();
  const std::int64_t start_ns = team().now_ns() - setup_->context.start_ns;
  const std::optional<Samples> taken = checked_samples(warm_up + timed);
  if (!taken) return;
  const Samples& samples = *taken;
  outcome_.blocks.push_back({start_ns, warm_up, timed});
  for (const std::int64_t late : samples.late) {
    if (late >= warm_up) outcome_.late.push_back(std::ssize(samples_ns_) + late);
  }
  if (method().sync == Sync::window) {
    outcome_.clock_error_ns = std::max(outcome_.clock_error_ns.value_or(0), samples.clock_error_ns);
  }
  samples_ns_.insert(samples_ns_.end(), samples.times_ns.begin(), samples.times_ns.end());
}

void CandidateRun::profile() {
  constexpr std::int64_t most_calls = 200;
  const Engagement engaged = engage();
  const std::int64_t call_ns = sampling_.sample_cost_ns / calls_per_sample();
  CallCheck check = new_check();
  const ProfileResult result =
      profile_call({*setup_->start, *setup_->context.clock, *prepared_,
                    setup_->workspace->buffers(), name_of(setup_->call.collective),
                    std::min(method().time_per_case_ns / (call_ns + 1), most_calls), &check});
  if (result.error) return commit(result.status, "timing phases: " + *result.error);
  setup_->context.log.profile(candidate_.case_id, result.profile);
}

bool CandidateRun::warms_itself() const {
  if (team().is_simulated()) return true;
  if (samples_ns_.empty()) return is_known_to_be_long();
  // Nothing is gained by warming a cache that takes this long to empty again.
  const std::int64_t time_ns =
      method().cache == Cache::cold ? sampling_.sample_cost_ns : samples_ns_.back();
  return time_ns > self_warming_call_ns * calls_per_sample();
}

// Hands the timed samples of the latest block to the stopping rule.
void CandidateRun::count_latest_block() {
  const std::int64_t timed = outcome_.blocks.back().timed;
  ++sampling_.blocks;
  sampling_.taken += timed;
  if (method().iterations > 0) return;
  std::vector<double>& sorted = sorted_timed_ns_;
  const auto fresh = sorted.insert(sorted.end(), samples_ns_.end() - timed, samples_ns_.end());
  std::sort(fresh, sorted.end());
  std::inplace_merge(sorted.begin(), fresh, sorted.end());
  sampling_.sorted_samples = sorted;
}

void CandidateRun::warm_up() {
  if (is_known_to_be_long()) return;
  take_block(1, 0);
  if (!is_running()) return;
  // The first agreed starts are missed, until the ranks have learnt how long agreeing takes.
  if (warms_itself() && outcome_.first_call_ns > self_warming_call_ns &&
      method().sync != Sync::window) {
    // The checked call was warm-up enough, so this one was a sample.
    SampleBlock& block = outcome_.blocks.back();
    std::swap(block.warm_up, block.timed);
    return count_latest_block();
  }
  const std::int64_t allowed_ns = method().time_per_case_ns / warm_up_share_of_cap;
  for (const std::int64_t samples : further_warm_up_samples) {
    if (!is_running() || samples * sampling_.sample_cost_ns > allowed_ns) break;
    take_block(samples, 0);
  }
}

bool CandidateRun::time_next_block() {
  const std::int64_t timed = stats::next_block_samples(
      {method().precision, method().time_per_case_ns, method().iterations}, sampling_);
  if (timed == 0) return false;
  take_block(warms_itself() ? 0 : 1 + timed / timed_per_warm_up, timed);
  if (is_running()) count_latest_block();
  return is_running();
}

}  // namespace collscope::measure
