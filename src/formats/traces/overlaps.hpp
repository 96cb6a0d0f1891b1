// From when a GPU ran its kernels to what waits for what.
#pragma once

#include "workload/workload.hpp"

namespace collscope::traces {

struct Span {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

struct TimedCall {
  Span span;
  workload::Event event;
};

/// A call may overlap the computation that it overlapped in the trace, and no more. The gaps are
/// the trace's time, less that in which only calls ran. Returns the time after the last event.
std::int64_t place_calls(std::deque<TimedCall> calls, std::deque<Span> computing,
                         workload::Events& events);

}  // namespace collscope::traces
