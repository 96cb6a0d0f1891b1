// How long the NCCL double takes for a call, by its own clock.
#pragma once

#include <sched.h>

#include <algorithm>

#include "nccl_operation.hpp"

namespace gpu_double {

/// NCCL looks a call's buffers up among its communicator's registrations, whoever made them. Its
/// switches take only whole units of 2 MiB.
inline bool is_registered(const Operation& call, const ncclComm& comm, bool as_window) {
  constexpr std::size_t unit = 2 << 20;
  const auto holds = [&](const void* buffer) {
    return std::ranges::any_of(comm.registrations, [&](const ncclComm::Registration& it) {
      return (it.is_window || !as_window) && buffer >= it.start && buffer < it.start + it.bytes &&
             reinterpret_cast<std::uintptr_t>(it.start) % unit == 0 && it.bytes % unit == 0;
    });
  };
  return holds(call.in) && holds(call.out);
}

/// A call takes 10 us, or half with $DOUBLE_QUICK as its protocol or its number of channels, and 6
/// us in registered buffers. Before 2.27, a live graph adds 7 us to the communicator's other calls.
inline int call_time_us(const Operation& call, const ncclComm& comm, bool is_captured) {
  const std::string quick = setting("DOUBLE_QUICK", "none");
  const bool is_quick = comm.protocol == quick || std::to_string(comm.channels) == quick;
  const bool is_slowed =
      nccl_version() < 22700 && comm.has_graph_work && live_graphs() > 0 && !is_captured;
  return (is_quick ? 5 : is_registered(call, comm, false) ? 6 : 10) + (is_slowed ? 7 : 0);
}

/// Between nodes, a call waits for the proxy thread. On one core, that runs as soon as the host
/// yields, and otherwise only when the host's time slice ends.
class ProxyThread {
 public:
  bool has_run() {
    cpu_set_t mask;
    if (has_run_ || setting("NCCL_HOSTID").empty() ||
        (sched_getaffinity(0, sizeof mask, &mask) == 0 && CPU_COUNT(&mask) > 1)) {
      return true;
    }
    if (yields_at_start_ < 0) {
      yields_at_start_ = yields;
      return false;
    }
    constexpr int time_slice_us = 3000;
    if (yields == yields_at_start_) clock_us += time_slice_us;
    return has_run_ = true;
  }

 private:
  long yields_at_start_ = -1;
  bool has_run_ = false;
};

}  // namespace gpu_double
