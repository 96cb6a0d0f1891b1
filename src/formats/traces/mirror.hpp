// The ranks that were not traced.
#pragma once

#include "formats/traces/load.hpp"

namespace collscope::traces {

/// Makes every rank do as the first does, in groups of the same shapes. Throws InputError.
void mirror_first_rank(workload::Workload& workload, const WorkloadOptions& options);

}  // namespace collscope::traces
