// Rough forecasts of what a plan costs.
#pragma once

#include "plan/plan.hpp"

namespace collscope::plan {

/// Of a launch that measures nothing.
double estimate_start_up_ns(const site::Site& site, site::JobShape job_shape);
/// Of one case in one launch of its batch, and of that whole launch.
double estimate_case_ns(const Batch& batch, const Case& which, const Method& method);
double estimate_launch_ns(const Plan& plan, const Batch& batch);
/// The largest input and output of one rank. Algorithms add scratch of their own.
Count peak_buffer_bytes(const Plan& plan, const Batch& batch);

}  // namespace collscope::plan
