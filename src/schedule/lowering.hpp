// Rewrites a schedule for executors that can only send, receive, reduce and copy.
#pragma once

#include <span>

#include <collscope/schedule.hpp>
#include <collscope/tracer.hpp>

namespace collscope {

/// Turns every recv_reduce of one of the schedule's steps into a recv and a reduce. The message
/// lands in the reduction's own target where that is free, and otherwise in staging memory beyond
/// the schedule's scratch. Transfers keep their positions in the step.
Step lower(const Step& step, const Schedule& schedule);

/// Routes each overlapping copy of a lowered step through memory beyond the step's own scratch and
/// staging, for executors whose copies must not overlap.
Step separate_copies(Step lowered, const Schedule& schedule);

/// The number of scratch elements that a lowered step needs.
Count scratch_extent(const Step& lowered);

struct StepPart {
  Region region;
  std::span<const Operation> operations;
};
/// Cuts a lowered step where the activity changes. `number` counts the steps from 1.
std::vector<StepPart> regions_of(const Step& lowered, int number, Count element_bytes);

}  // namespace collscope
