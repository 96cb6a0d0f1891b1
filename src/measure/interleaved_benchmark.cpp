#include "measure/interleaved_benchmark.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "measure/candidate_run.hpp"
#include "measure/eviction.hpp"
#include "support/units.hpp"

namespace collscope::measure {
namespace {

// The candidates share their buffers, so none gains from where its pages happen to lie. Returns
// why they could not be allocated on some rank.
Refusal allocate_buffers(CallSetup& setup, const std::vector<CandidateRun>& runs) {
  const MeasureContext& context = setup.context;
  const Call& call = setup.call;
  Count scratch_bytes = 0;
  for (const CandidateRun& run : runs) scratch_bytes = std::max(scratch_bytes, run.scratch_bytes());
  // NCCL maps the whole allocation behind a window, and expects one length on all ranks.
  if (context.space.needs_buffers_at_start()) context.team.max({&scratch_bytes, 1});
  Refusal failure;
  try {
    setup.workspace =
        std::make_unique<Workspace>(call, setup.seat.rank, scratch_bytes, context.space);
    const bool is_cold = context.method.cache == Cache::cold && !context.team.is_simulated();
    setup.start = std::make_unique<StartSync>(
        context.team, context.method, context.clock,
        is_cold ? make_evictor(*setup.workspace, call.memory, context.space) : nullptr);
  } catch (const std::bad_alloc&) {
    failure = fmt::format("rank {} cannot allocate {} of buffers; {}", context.team.rank(),
                          support::format_rough_size(static_cast<double>(
                              call.buffer_bytes(setup.seat.rank) + scratch_bytes)),
                          call.memory == Memory::host ? "see `ulimit -v`" : "the GPU is too full");
  }
  return context.team.first_complaint(failure);
}

}  // namespace

void begin_case(Team& team, BenchmarkLog& log, int case_id) {
  log.begin(case_id);
  if (team.any(log.wants_to_stop())) throw BenchmarkStopped();
}

void run_interleaved_benchmark(const MeasureContext& context, const Call& call,
                               const std::vector<Candidate>& candidates, std::uint64_t seed) {
  // The set-up outlives the runs, which may have registered its buffers.
  CallSetup setup{context, call, call.split.seat_of(context.team.rank(), call.ranks), seed};
  std::vector<CandidateRun> runs;
  for (const Candidate& candidate : candidates) runs.emplace_back(setup, candidate);
  const auto each_in_random_order = [&](const auto& step) {
    support::shuffle(runs, setup.next_seed());
    for (CandidateRun& run : runs) {
      if (run.is_running()) std::invoke(step, run);
    }
  };
  const bool is_simulated = context.team.is_simulated();

  each_in_random_order(&CandidateRun::prepare);
  if (std::ranges::none_of(runs, &CandidateRun::is_running)) return;
  if (const Refusal failure = allocate_buffers(setup, runs)) {
    return each_in_random_order([&](CandidateRun& run) { run.commit(Status::skipped, *failure); });
  }
  each_in_random_order(&CandidateRun::bind);
  each_in_random_order([&](CandidateRun& run) {
    run.check_before_timing();
    if (run.is_running() && !is_simulated) run.warm_up();
  });
  const bool soaks = context.method.duration_ns > 0;
  if (soaks) each_in_random_order(&CandidateRun::soak);
  for (bool more = !soaks; more;) {
    more = false;
    each_in_random_order([&](CandidateRun& run) { more = run.time_next_block() || more; });
  }
  const bool is_one_call = !is_between_two(call.collective);
  if ((call.mode != Mode::blocking || context.method.overlap) && call.memory == Memory::host &&
      !is_simulated && is_one_call) {
    each_in_random_order(&CandidateRun::time_overlap);
  }
  if (context.method.phases && is_one_call) each_in_random_order(&CandidateRun::profile);
  each_in_random_order([](CandidateRun& run) {
    run.check_after_timing();
    if (run.is_running()) run.commit(Status::ok, "");
  });
}

}  // namespace collscope::measure
