// The checks of scripts/gpu-check. Each runs in a process of its own, so that none can stop
// another.
#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "support/json_file.hpp"

namespace collscope::gpu_check {

inline const std::string eight_collectives =
    "allreduce,allgather,alltoall,bcast,gather,reduce,reduce_scatter,scatter";

/// A check has passed if it has no faults. One that cannot run on this machine throws MachineError.
struct Findings {
  std::string summary{};
  std::vector<std::string> faults{};
  support::Json figures{};
};

struct Options {
  /// An empty directory for the check's files.
  fs::path scratch;
  /// nccl-tests' all_reduce_perf; empty if there is none.
  std::string nccl_tests{};
  /// Takes few samples of few sizes. This tries the check itself, and its times mean nothing.
  bool is_quick = false;
};

Findings check_kernels(const Options& options);
Findings check_bandwidth(const Options& options);
Findings check_one_rank(const Options& options);
Findings check_two_ranks(const Options& options);
Findings check_log(const Options& options);
Findings check_tuner(const Options& options);
Findings compare_with_nccl_tests(const Options& options);
Findings time_shared_memory(const Options& options);

/// The rows of `collscope run FLAGS...`, with `variables` added to its environment. Each call has a
/// new run directory. Throws MachineError where collscope stops before it has measured anything.
support::Json measure_rows(const Options& options, const std::vector<std::string>& flags,
                           const std::vector<std::string>& variables = {});
/// `nccl/ring+ll, allreduce of 64 bytes of float32 on 2 ranks`.
std::string describe_row(const support::Json& row);

}  // namespace collscope::gpu_check
