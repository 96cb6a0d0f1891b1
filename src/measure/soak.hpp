// Runs one case without a break for a given time, and logs its dips. docs/soak.md gives the method.
#pragma once

#include <functional>

#include "measure/interleaved_benchmark.hpp"
#include "measure/sampler.hpp"

namespace collscope::measure {

/// A bounded part of all samples, evenly spread over the test.
struct SoakedSamples {
  std::vector<SampleBlock> blocks;
  std::vector<std::int64_t> times_ns;
};

/// `take` gives so many checked samples, or nothing after a failure, which ends the test.
/// Collective. Throws BenchmarkStopped.
SoakedSamples run_soak(const MeasureContext& context, int case_id, std::int64_t sample_cost_ns,
                       const std::function<std::optional<Samples>(std::int64_t)>& take);

}  // namespace collscope::measure
