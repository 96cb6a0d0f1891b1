// The cases whose traffic is counted: those that flags name, or those of a run.
#pragma once

#include "analysis/loaded_run.hpp"
#include "analysis/traffic/counter.hpp"

namespace collscope::analysis {

/// Counts the reference algorithms that the flags name, on the network that they describe.
TrafficReport count_flags(const TrafficOptions& options, Networks& networks);
/// Counts those algorithms on each allocation that the CSV file `options.source` lists.
TrafficReport count_allocations(const TrafficOptions& options, const Networks& networks);
/// Counts those of the cases that have a time and known messages, where their launches ran.
TrafficReport count_run(const TrafficOptions& options, Networks& networks, const LoadedRun& run,
                        const std::vector<int>& ids);

}  // namespace collscope::analysis
