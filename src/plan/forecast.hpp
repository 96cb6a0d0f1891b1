// What a plan costs: by the model of each call at first, and then by what its run has measured.
#pragma once

#include "plan/plan.hpp"
#include "results/history.hpp"

namespace collscope::plan {

/// Sets the plan's forecasts from the model alone.
void model_forecasts(Plan& plan, const site::Site& site);
/// A measured case takes its own time. Another is corrected as the nearest measured case of its
/// algorithm would have to be.
void refine_forecasts(Plan& plan, const results::History& history);

/// For the order of a launch that times these cases.
std::vector<CaseAdvice> advice_for(const Plan& plan, const results::History& history,
                                   const std::vector<int>& ids);

/// Of a launch that measures nothing.
double estimate_start_up_ns(const site::Site& site, site::JobShape job_shape);
/// Of one case in one launch of its batch, and of that whole launch.
double estimate_case_ns(const Plan& plan, const Batch& batch, int id, const Method& method);
double estimate_launch_ns(const Plan& plan, const Batch& batch);
/// The largest input and output of one rank. Algorithms add scratch of their own.
Count peak_buffer_bytes(const Plan& plan, const Batch& batch);

/// `0.012 node-hours`, `340 node-hours`.
std::string format_node_hours(double node_ns);

}  // namespace collscope::plan
