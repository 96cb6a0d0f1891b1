// How much of a call hides behind computation, by the method of the Intel MPI Benchmarks.
#pragma once

#include <functional>

#include "measure/sampler.hpp"

namespace collscope::measure {

/// Does the given number of units of work, each of some tens of nanoseconds.
using Work = std::function<void(Count units)>;

/// A stencil on a grid of 128 KiB, which stays in a core's own cache unless something evicts it.
Work make_stencil_work();

struct OverlapRequest {
  /// How long the call takes alone, and so how long to compute.
  double call_ns = 0;
  int progress_calls = 0;
  /// The number of samples of each: the call, the work, and both together.
  std::int64_t samples = 0;
  /// It follows every call, and may be null.
  CallCheck* check = nullptr;
};

struct OverlapResult {
  Overlap times{};
  std::optional<std::string> error{};
  Status status = Status::ok;
};

/// Times the call, the work, and both together, in turns. Collective.
OverlapResult measure_overlap(StartSync& start, Prepared& prepared, const Buffers& buffers,
                              const OverlapRequest& request, const Work& work);

}  // namespace collscope::measure
