#include "plan/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "stats/stopping.hpp"

namespace collscope::plan {

double estimate_start_up_ns(const site::Site& site, site::JobShape job_shape) {
  const int nodes = site.nodes_for(job_shape);
  return nodes == 1 && !site.is_queue ? 0.6e9 : 3e9 + 0.02e9 * nodes;
}

double estimate_case_ns(const Batch& batch, const Case& which, const Method& method) {
  if (batch.simulated) {
    // Three calls, with a butterfly's messages, and all ranks' data on one core.
    const double ranks = which.call.world_ranks();
    return 3 * ranks * (200e3 * std::log2(ranks + 1) + static_cast<double>(which.call.bytes()));
  }
  // A modest machine: 1 us a message round, and 1 GB/s.
  const double call_ns =
      1e3 * std::log2(which.call.ranks + 1) + static_cast<double>(which.call.bytes());
  // Naming the default takes a call of each of the library's algorithms.
  constexpr double usual_algorithms = 8;
  if (batch.observes) {
    return call_ns * (which.algorithm == default_algorithm ? usual_algorithms : 1);
  }
  const double sample_ns = call_ns * method.calls_per_sample();
  constexpr double calls_to_check_and_warm_up = 5;
  constexpr double usual_samples = 1500;
  const double timing_ns = method.iterations > 0
                               ? static_cast<double>(method.iterations) * sample_ns
                               : std::max(stats::fewest_samples * sample_ns,
                                          std::min(usual_samples * sample_ns,
                                                   static_cast<double>(method.time_per_case_ns)));
  const bool overlaps = method.overlap || which.call.mode != Mode::blocking;
  return timing_ns * (1 + (method.phases ? 1 : 0) + (overlaps ? 4 : 0)) +
         calls_to_check_and_warm_up * call_ns;
}

double estimate_launch_ns(const Plan& plan, const Batch& batch) {
  double time_ns = batch.start_up_ns;
  for (const int id : batch.cases) {
    time_ns += estimate_case_ns(batch, plan.cases[id], plan.experiment.method);
  }
  return time_ns;
}

Count peak_buffer_bytes(const Plan& plan, const Batch& batch) {
  Count peak = 0;
  for (const int id : batch.cases) {
    const Call& call = plan.cases[id].call;
    peak = std::max(peak, call.buffer_bytes(call.root));
  }
  return peak;
}

}  // namespace collscope::plan
