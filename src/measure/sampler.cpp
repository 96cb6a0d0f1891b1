#include "measure/sampler.hpp"

#include <fmt/format.h>

namespace collscope::measure {
namespace {

// Leaving the wait for a start takes a few readings of the clock.
constexpr std::int64_t start_tolerance_ns = 500;

// One sample on one rank's clock.
struct Attempt {
  std::int64_t due_ns = 0;
  std::int64_t entry_ns = 0;
  std::int64_t time_ns = 0;
};

void take_slowest(Team& team, const std::vector<Attempt>& attempts, Samples& samples) {
  for (const Attempt& attempt : attempts) samples.times_ns.push_back(attempt.time_ns);
  samples.times_ns.push_back(samples.elapsed_ns);
  team.max(samples.times_ns);
  samples.elapsed_ns = samples.times_ns.back();
  samples.times_ns.pop_back();
}

// The ranks of a group that sits the call out do not count.
void take_mean(Team& team, const std::vector<Attempt>& attempts, bool takes_part,
               Samples& samples) {
  std::vector<std::int64_t>& times_ns = samples.times_ns;
  for (const Attempt& attempt : attempts) times_ns.push_back(takes_part ? attempt.time_ns : 0);
  times_ns.push_back(takes_part ? 1 : 0);
  team.sum(times_ns);
  const std::int64_t ranks = times_ns.back();
  times_ns.pop_back();
  for (std::int64_t& time_ns : times_ns) time_ns /= ranks;
  team.max({&samples.elapsed_ns, 1});
}

void take_windows(Team& team, GlobalClock& clock, const std::vector<Attempt>& attempts,
                  Samples& samples) {
  std::vector<std::int64_t> worst;
  for (const auto& [due_ns, entry_ns, time_ns] : attempts) {
    worst.insert(worst.end(), {-clock.to_global(entry_ns), clock.to_global(entry_ns + time_ns),
                               due_ns != 0 ? entry_ns - due_ns : 0});
  }
  worst.push_back(samples.elapsed_ns);
  team.max(worst);
  samples.elapsed_ns = worst.back();
  for (std::int64_t i = 0; i < std::ssize(attempts); ++i) {
    samples.times_ns.push_back(worst[3 * i + 1] + worst[3 * i]);
    if (worst[3 * i + 2] > start_tolerance_ns) samples.late.push_back(i);
  }
  samples.clock_error_ns = clock.synchronise();
}

void agree_on_status(Team& team, const std::optional<std::string>& error, bool gave_up,
                     const CallCheck* check, Samples& samples) {
  if (const std::optional<std::string> first = team.first_complaint(error)) {
    // The peers of a rank that fails wait for it in vain, and its error is the cause.
    const std::optional<std::string> cause = team.first_complaint(gave_up ? std::nullopt : error);
    samples.error = cause ? cause : first;
    samples.status = cause ? Status::error : Status::timeout;
  } else if (check != nullptr) {
    samples.error = team.first_complaint(check->fault());
    if (samples.error) samples.status = Status::wrong;
  }
}

}  // namespace

Samples take_samples(StartSync& start, Prepared& prepared, const Buffers& buffers,
                     std::int64_t samples, int calls_per_sample, CallCheck* check) {
  Team& team = start.team();
  GlobalClock* clock = start.window_clock();
  if (clock != nullptr) clock->synchronise();
  std::vector<Attempt> attempts(samples);
  std::optional<std::string> error;
  bool gave_up = false;
  auto* self_timed = dynamic_cast<SelfTimed*>(&prepared);
  // A failure does not end the loop, which would strand the other ranks at the next start.
  const auto attempt_to = [&](const auto& action) {
    try {
      action();
    } catch (const std::exception& failure) {
      if (check != nullptr) check->after_failure();
      if (error) return;
      error = fmt::format("rank {}: {}", team.rank(), failure.what());
      gave_up = dynamic_cast<const DeadlinePassed*>(&failure) != nullptr;
    }
  };
  const std::int64_t loop_start_ns = team.now_ns();
  for (Attempt& attempt : attempts) {
    if (check != nullptr && &attempt != &attempts.front()) {
      attempt_to([&] { check->before_later_sample(); });
    }
    const std::int64_t due_ns = start.await_start();
    attempt_to([&] {
      const std::int64_t entry_ns = team.now_ns();
      if (self_timed != nullptr) {
        attempt = {due_ns, entry_ns, self_timed->run_timed(buffers, calls_per_sample)};
      } else {
        calls_per_sample == 1 ? prepared.run(buffers)
                              : prepared.run_batch(buffers, calls_per_sample);
        attempt = {due_ns, entry_ns, team.now_ns() - entry_ns};
      }
      if (check != nullptr) check->after_sample(calls_per_sample, &attempt == &attempts.back());
    });
  }
  for (Attempt& attempt : attempts) attempt.time_ns = prepared.is_timed() ? attempt.time_ns : 0;
  Samples result{{}, team.now_ns() - loop_start_ns};
  for (const Attempt& attempt : attempts) result.own_ns += attempt.time_ns;
  if (clock != nullptr) {
    take_windows(team, *clock, attempts, result);
  } else if (start.averages_ranks()) {
    take_mean(team, attempts, prepared.is_timed(), result);
  } else {
    take_slowest(team, attempts, result);
  }
  agree_on_status(team, error, gave_up, check, result);
  return result;
}

Samples take_samples(Team& team, Prepared& prepared, const Buffers& buffers, std::int64_t samples,
                     int calls_per_sample) {
  StartSync barrier(team);
  return take_samples(barrier, prepared, buffers, samples, calls_per_sample);
}

}  // namespace collscope::measure
