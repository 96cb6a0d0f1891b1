// A test double of the CUDA runtime and of NCCL. It moves real data between processes, and holds
// the caller to the documented rules:
//
// - Device memory faults when the host touches it.
// - Work runs in stream order, and only while the host waits for it.
// - A send ends only when it has been received, so transfers that need a group hang without one.
// - Ranks must agree on each collective, and messages on their length.
// - A forced algorithm and protocol must be valid for the call.
// - Graphs must go before their communicator, and registrations before their memory.
// - The environment must stay in place while a communicator's threads may read it.
// - CollNet needs its switch, and LL128 corrupts data where it is forced on unsafe links.
//
// Its clock counts 10 us for each call of NCCL, so its times cannot pass for measurements. As in
// NCCL, a call is quicker in registered buffers, and slower beside a live graph or while the proxy
// thread waits for a core. DOUBLE_* variables choose its GPUs, its version and its faults.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace gpu_double {

/// Returns whether it is done. A graph keeps a copy from before the first call.
using Task = std::function<bool()>;

void enqueue(cudaStream_t stream, Task task);
void drop_work(cudaStream_t stream);
int live_graphs();
bool is_capturing(cudaStream_t stream);
inline long clock_us = 0;
/// The number of this process's GPU.
inline int device = 0;
/// Counts the host's calls of sched_yield.
inline long yields = 0;
/// Counts the communicators, each of which stands for NCCL's threads.
inline int communicators = 0;
/// A task calls this before it touches device memory, which closes again when the host returns.
/// A poll that finds nothing to do is thus spared the system calls.
void open_device_memory();
/// Ends the process unless the bytes lie within one allocation.
void require_device_memory(const void* start, std::size_t bytes);
[[noreturn]] void violate(const std::string& rule);

inline std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

inline int nccl_version() {
  return std::stoi(setting("DOUBLE_NCCL", "22809"));
}

/// The place of the kernel's thread that is running.
struct Place {
  dim3 block{};
  dim3 thread{};
  dim3 block_size{};
  dim3 grid_size{};
};
inline Place place;

}  // namespace gpu_double
