// A recording as it would have run if its collectives took no time: the ideal network of Dimemas
// and of the POP metrics. A rank still waits for those whose data it needs, and that is waiting
// which no tuning removes. The rest of a call's time is transfer. No common clock is needed.
#pragma once

#include "workload/workload.hpp"

namespace collscope::workload {

/// The recorded time of a call, with that of the wait for it if it does not block.
struct CallTime {
  std::int64_t waiting_ns = 0;
  std::int64_t transfer_ns = 0;
};

using TakeCallTime = std::function<void(const RankSection&, const Event& call, CallTime)>;

/// Gives each call of each rank to `take`, and returns when each rank would have ended.
std::vector<std::int64_t> run_ideally(const Workload& workload, const TakeCallTime& take);

}  // namespace collscope::workload
