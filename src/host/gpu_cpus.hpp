// The processors of ranks that drive GPUs. NCCL's threads inherit a rank's binding, and its proxy
// thread moves all data between nodes, so each rank needs a second core.
#pragma once

#include <string>
#include <vector>

namespace collscope::host {

inline constexpr int least_cores_for_gpu = 2;

/// The lists hold hardware threads, in ascending order.
struct GpuRankCpus {
  /// The binding that the launcher gave it.
  std::vector<int> allowed;
  /// Those beside its GPU; empty if that is unknown.
  std::vector<int> near;
  int threads_per_core = 1;
};

struct GpuBinding {
  std::vector<int> threads;
  int cores = 1;
  /// The ranks of the node that have these same threads, this one included.
  int sharers = 1;

  bool has_enough_cores() const { return cores >= least_cores_for_gpu * sharers; }
};

/// Narrows a rank to the allowed cores beside its GPU, where those are enough for all the ranks
/// that would share them.
GpuBinding binding_near_gpu(const std::vector<GpuRankCpus>& node, int local_rank);

/// The address is one such as `0000:3B:00.0`.
std::vector<int> cpus_near_device(const std::string& pci_address);
/// Binds the calling thread, and so the threads that it starts later.
void bind_thread(const std::vector<int>& threads);

}  // namespace collscope::host
