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
  /// This rank is the last of a group that forces LL128, and the first of none. It then reads
  /// NCCL's verdict on that protocol from the log, which costs the timed calls nothing.
  bool reads_tuning_table = false;
  /// If it is above 0, calls are timed as in nccl-tests: on the host's clock, and in buffers that
  /// rotate through this many bytes.
  Count rotation_bytes = 0;
};

class GpuLibrary {
 public:
  virtual ~GpuLibrary() = default;
  virtual measure::Device& device() = 0;
  /// For `nccl/*` and `ref/*@nccl`. It must not outlive the library.
  virtual std::unique_ptr<Implementation> implementation(const Case& which) = 0;
  /// NCCL's own choice, on a communicator of `team`, which must last as long as the library.
  virtual Implementation& default_among(measure::Team& team, const Placement& placement) = 0;
  /// What NCCL has logged since the last call, as `nccl/ring+ll:channels=4`; empty if nothing. Only
  /// rank 0 logs. `which` is the case that has run.
  virtual std::string logged_choice(const Case& which) = 0;
  /// `NCCL 2.28.9`.
  virtual std::string library() const = 0;
  /// The variables of each of NCCL's configuration files.
  virtual std::map<std::string, std::map<std::string, std::string>> configuration_files() const = 0;
};

/// Takes this rank's GPU, without communicating. Throws MachineError, with the remedy.
std::unique_ptr<GpuLibrary> open_gpu(const GpuRequest& request);

/// Takes the GPU that `open_gpu` will take, before the MPI library starts and picks the network
/// card next to it. A failure is left for `open_gpu` to report.
void choose_gpu_early(int local_rank);

/// NCCL logs what it chose, so no traffic is compared. Collective; only rank 0 gets a result.
Observation observe_nccl(const measure::FingerprintContext& context, const Case& which,
                         GpuLibrary& gpu);

/// What the GPU library exports, under these names.
using GpuOpener = decltype(&open_gpu);
inline constexpr const char* gpu_opener_symbol = "collscope_gpu_opener";
using GpuChooser = decltype(&choose_gpu_early);
inline constexpr const char* gpu_chooser_symbol = "collscope_gpu_chooser";

}  // namespace collscope::backend
