// The latency and bandwidth that a launch's point-to-point messages get.
#pragma once

#include <collscope/problem.hpp>

#include "measure/team.hpp"
#include "model/call_profile.hpp"

namespace collscope::measure {

/// Rank 0 plays ping-pong with a rank of its node, and with one of the next. Collective; only rank
/// 0 gets the result.
Links probe_links(Team& team, const Placement& placement);

}  // namespace collscope::measure
