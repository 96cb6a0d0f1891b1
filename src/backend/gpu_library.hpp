// CUDA and NCCL are in a library of their own, which is loaded only for cases in device memory, so
// everything else runs where they are missing.
#pragma once

#include "measure/device.hpp"
#include "measure/observation.hpp"

namespace collscope::backend {

struct GpuRequest {
  measure::Team& team;
  const Placement& placement;
  /// A call that takes longer is given up, and its communicator aborted.
  std::int64_t deadline_ns;
  /// Switches NCCL's tuning log on.
  bool observes = false;
  /// Lets ranks use one GPU together, by passing them off as separate nodes. For checks, not times.
  bool shares = false;
  /// Some case registers its buffers, so they come from NCCL's allocator.
  bool registers = false;
};

class GpuLibrary {
 public:
  virtual ~GpuLibrary() = default;
  virtual measure::Device& device() = 0;
  /// For `nccl/*` and `ref/*@nccl`. It must not outlive the library.
  virtual std::unique_ptr<Implementation> implementation(const Case& which) = 0;
  /// NCCL's own choice, on a communicator of `team`, which must last as long as the library.
  virtual Implementation& default_among(measure::Team& team, const Placement& placement) = 0;
  /// What NCCL has logged since the last call, as `nccl/ring+ll`; empty if nothing. Only rank 0
  /// logs.
  virtual std::string logged_choice() = 0;
  /// `NCCL 2.28.9`.
  virtual std::string library() const = 0;
  /// The variables of each of NCCL's configuration files.
  virtual std::map<std::string, std::map<std::string, std::string>> configuration_files() const = 0;
};

/// Takes this rank's GPU, without communicating. Throws MachineError, with the remedy.
std::unique_ptr<GpuLibrary> open_gpu(const GpuRequest& request);

/// NCCL logs what it chose, so no traffic is compared. Collective; only rank 0 gets a result.
Observation observe_nccl(const measure::FingerprintContext& context, const Case& which,
                         GpuLibrary& gpu);

/// What the GPU library exports, under this name.
using GpuOpener = decltype(&open_gpu);
inline constexpr const char* gpu_opener_symbol = "collscope_gpu_opener";

}  // namespace collscope::backend
