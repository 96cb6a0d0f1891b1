#include "measure/check.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "measure/sampler.hpp"
#include "support/random.hpp"

namespace collscope::measure {
namespace {

// Every rank starts its clock before the harness's barrier, and so before the late rank starts to
// wait. A correct barrier thus takes at least the delay on every rank, however busy the machine.
std::optional<std::string> find_early_leaver(Team& team, Prepared& prepared, const Buffers& buffers,
                                             int rank, int late_rank) {
  constexpr std::int64_t delay_ns = 5'000'000;
  constexpr std::int64_t clock_tolerance_ns = delay_ns / 10;
  team.barrier();
  const std::int64_t start_ns = team.now_ns();
  team.barrier();
  if (rank == late_rank) team.wait_until(team.now_ns() + delay_ns);
  prepared.run(buffers);
  if (team.now_ns() - start_ns >= delay_ns - clock_tolerance_ns) return std::nullopt;
  return fmt::format("rank {} left the barrier before rank {} entered it", rank, late_rank);
}

// Which ranks enter a call late. The pivot is the root, or else a rank that the seed picks.
enum class LateRanks : std::uint8_t {
  none,
  // The others have nothing to receive yet, so a call that returns before its result shows.
  pivot,
  // Nobody takes the pivot's data yet, so a call that returns before its send is done shows.
  others,
};

int pivot_of(const Call& call, std::uint64_t seed) {
  if (has_root(call.collective) || is_one_sided(call.collective) || is_between_two(call.collective))
    return call.root;
  return static_cast<int>(support::below(seed, call.ranks));
}

CheckedCall check_call(Team& team, Prepared& prepared, const Workspace& workspace,
                       std::uint64_t seed, LateRanks late) {
  // This is far longer than a rank takes to return early and to turn to its buffers.
  constexpr std::int64_t lateness_ns = 200'000;
  const Call& call = workspace.call();
  const bool is_pivot = call.split.seat_of(team.rank(), call.ranks).rank == pivot_of(call, seed);
  StartSync start(team,
                  late == (is_pivot ? LateRanks::pivot : LateRanks::others) ? lateness_ns : 0);
  CallCheck check(
      team, workspace, prepared, seed,
      late == LateRanks::others ? CallCheck::Kind::overwrite_first : CallCheck::Kind::once);
  const Samples once = take_samples(start, prepared, workspace.buffers(), 1, 1, &check);
  return {once.status, once.error.value_or(""), once.times_ns[0]};
}

CheckedCall check_barrier(Team& team, Prepared& prepared, const Workspace& workspace,
                          std::uint64_t seed) {
  CheckedCall first = check_call(team, prepared, workspace, seed, LateRanks::none);
  if (first.status != Status::ok) return first;
  const Call& call = workspace.call();
  const Split::Seat seat = call.split.seat_of(team.rank(), call.ranks);
  std::optional<std::string> fault =
      find_early_leaver(team, prepared, workspace.buffers(), seat.rank, pivot_of(call, seed));
  if (fault && call.split.groups > 1) fault = fmt::format("group {}, {}", seat.group, *fault);
  fault = team.first_complaint(seat.is_idle ? std::nullopt : fault);
  return {fault ? Status::wrong : Status::ok, fault.value_or(""), first.time_ns};
}

CheckedCall check_series(Team& team, Prepared& prepared, const Workspace& workspace,
                         std::uint64_t seed, BatchedCalls batched) {
  // With this many calls, a fault that strikes 1% of them at random is found in 19 launches of 20.
  constexpr std::int64_t most_calls = 300;
  StartSync start = batched.needs_barriers ? StartSync(team) : StartSync::without_barrier(team);
  CallCheck check(team, workspace, prepared, seed, CallCheck::Kind::repeated);
  const Samples series = take_samples(start, prepared, workspace.buffers(),
                                      std::min(batched.count, most_calls), 1, &check);
  return {series.status, series.error.value_or("")};
}

}  // namespace

CheckedCall check_one_call(Team& team, Prepared& prepared, const Workspace& workspace,
                           std::uint64_t seed) {
  return check_call(team, prepared, workspace, seed, LateRanks::none);
}

// The second call has the inputs of the first, which catches one that skips a repeated request.
CheckedCall check_first_calls(Team& team, Prepared& prepared, const Workspace& workspace,
                              std::uint64_t seed) {
  if (workspace.call().collective == Collective::barrier) {
    return check_barrier(team, prepared, workspace, seed);
  }
  CheckedCall first = check_call(team, prepared, workspace, seed, LateRanks::none);
  if (first.status != Status::ok) return first;
  CheckedCall second = check_call(team, prepared, workspace, seed, LateRanks::others);
  second.time_ns = first.time_ns;
  return second;
}

CheckedCall check_last_calls(Team& team, Prepared& prepared, const Workspace& workspace,
                             std::uint64_t seed, BatchedCalls batched) {
  if (workspace.call().collective == Collective::barrier) {
    return check_barrier(team, prepared, workspace, seed);
  }
  if (batched.count > 0) {
    CheckedCall series = check_series(team, prepared, workspace, support::mix(seed, 0), batched);
    if (series.status != Status::ok) return series;
  }
  // No simulated time passes between a call and its check, so a late rank would show nothing more.
  if (team.is_simulated()) return {};
  return check_call(team, prepared, workspace, seed, LateRanks::pivot);
}

}  // namespace collscope::measure
