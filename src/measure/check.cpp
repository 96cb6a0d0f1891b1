#include "measure/check.hpp"

#include <fmt/format.h>

#include "core/random.hpp"
#include "measure/sampler.hpp"

namespace collscope {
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

}  // namespace

CheckedCall checked_call(Team& team, const Call& call, Prepared& prepared,
                         const Workspace& workspace, std::uint64_t seed) {
  // Each group has its own data, so that a message that strays between them shows.
  const Split::Seat seat = call.split.seat_of(team.rank(), call.ranks);
  const ExactData data(call, seed + seat.group);
  workspace.arm(data);
  const Samples once = take_samples(team, prepared, workspace.buffers(), 1, 1);
  if (once.error) return {once.status, *once.error};
  std::optional<std::string> fault =
      call.collective == Collective::barrier
          ? find_early_leaver(team, prepared, workspace.buffers(), seat.rank,
                              static_cast<int>(below(seed, call.ranks)))
          : workspace.find_fault(data, prepared.output_shift());
  if (fault && call.split.groups > 1) fault = fmt::format("group {}, {}", seat.group, *fault);
  fault = team.first_complaint(seat.is_idle ? std::nullopt : fault);
  return {fault ? Status::wrong : Status::ok, fault.value_or(""), once.times_ns[0]};
}

}  // namespace collscope
