// Static checks of a single step. Both functions throw Flaw.
#pragma once

#include <collscope/problem.hpp>
#include <collscope/schedule.hpp>

namespace collscope {

/// Peers exist, ranges lie within their buffers, and the input is not written.
void check_bounds(const Step& step, const Layout& layout, Count scratch_count, int ranks);

/// No receive overlaps another transfer of the lowered step, and no reduction's target overlaps
/// only a part of an operand.
void check_races(const Step& lowered);

}  // namespace collscope
