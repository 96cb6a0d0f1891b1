// The interface to a GPU, free of CUDA types. Its implementation is a separate library, which is
// loaded only for cases in device memory, so everything else runs where CUDA is missing.
#pragma once

#include <map>

#include <collscope/implementation.hpp>

#include "measure/memory_space.hpp"
#include "measure/team.hpp"

namespace collscope {

/// MemorySpace's calls return when they are done. The others only join the device's one stream.
class Device : public MemorySpace {
 public:
  /// to[i] = left[i] op right[i]. `to` may be either operand. `avg` adds, and is completed by
  /// `divide`.
  virtual void reduce(Datatype datatype, Op op, std::byte* to, const std::byte* left,
                      const std::byte* right, Count count) = 0;
  virtual void divide(Datatype datatype, std::byte* elements, Count count, int divisor) = 0;
  /// The two must not overlap.
  virtual void copy(std::byte* to, const std::byte* from, Count bytes) = 0;
  /// Waits for this stream, and not for the whole device.
  virtual void wait() = 0;

  virtual Count free_bytes() const = 0;
  /// Describes the device for the launch's metadata. The keys include `uuid`.
  virtual std::map<std::string, std::string> describe() const = 0;
};

struct GpuRequest {
  Team& team;
  const Placement& placement;
  /// A call that takes longer is given up, and its communicator aborted.
  std::int64_t deadline_ns;
  /// Switches NCCL's tuning log on.
  bool observes = false;
  /// Lets ranks share one GPU by presenting them as separate nodes. This suits checks, but not
  /// timing.
  bool shares = false;
  /// Some case registers its buffers, so they come from NCCL's allocator.
  bool registers = false;
};

class GpuBackend {
 public:
  virtual ~GpuBackend() = default;
  virtual Device& device() = 0;
  /// For `nccl/*` and `ref/*@nccl`. It lasts as long as the backend.
  virtual Implementation& implementation(const Case& which) = 0;
  /// NCCL's own choice, on a communicator of `team`, which must last as long as the backend.
  virtual Implementation& default_among(Team& team, const Placement& placement) = 0;
  /// What NCCL has logged since the last call, as `nccl/ring+ll`; empty if nothing. Only rank 0
  /// logs.
  virtual std::string logged_choice() = 0;
  /// For example, `NCCL 2.28.9`.
  virtual std::string library() const = 0;
  /// The variables of each of NCCL's configuration files.
  virtual std::map<std::string, std::map<std::string, std::string>> configuration_files() const = 0;
};

/// Takes this rank's GPU, without communicating. Throws MachineError, with the remedy.
std::unique_ptr<GpuBackend> open_gpu(const GpuRequest& request);

/// What the GPU library exports, under this name.
using GpuOpener = decltype(&open_gpu);
inline constexpr const char* gpu_opener_symbol = "collscope_gpu_opener";

}  // namespace collscope
