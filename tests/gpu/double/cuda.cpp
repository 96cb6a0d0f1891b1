#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "double.hpp"
#include "gpu/cuda/kernels.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's
struct CUgraph_st {
  std::vector<gpu_double::Task> tasks;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
  std::deque<gpu_double::Task> tasks;
  CUgraph_st* capture = nullptr;
};
struct CUevent_st {
  std::optional<long> time_us;
};

namespace gpu_double {
namespace {

std::map<const char*, std::size_t> allocations;
int graphs = 0;
bool is_open = false;

std::size_t total_bytes() {
  return std::stoull(setting("DOUBLE_MEMORY_BYTES", "1073741824"));
}

std::size_t free_bytes() {
  std::size_t left = total_bytes();
  for (const auto& [start, bytes] : allocations) left -= bytes;
  return left;
}

// A CUDA-aware library is allowed what the host is not.
bool is_always_open() {
  static const bool always = setting("LD_PRELOAD").find("cuda_aware") != std::string::npos;
  return always;
}

void set_open(bool to_device) {
  if (is_always_open() || std::exchange(is_open, to_device) == to_device) return;
  for (const auto& [start, bytes] : allocations) {
    mprotect(const_cast<char*>(start), bytes, to_device ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
}

// The numbers of the GPUs that this process sees.
std::string visible() {
  std::string numbers = setting("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7");
  std::erase_if(
      numbers, [](char c) { return c < '0' || c - '0' >= std::stoi(setting("DOUBLE_GPUS", "8")); });
  return numbers;
}

}  // namespace

void enqueue(cudaStream_t stream, Task task) {
  if (stream == nullptr) violate("the default stream synchronises the whole device");
  stream->capture != nullptr ? stream->capture->tasks.push_back(std::move(task))
                             : stream->tasks.push_back(std::move(task));
}

void drop_work(cudaStream_t stream) {
  if (stream != nullptr) stream->tasks.clear();
}

int live_graphs() {
  return graphs;
}

bool is_capturing(cudaStream_t stream) {
  return stream->capture != nullptr;
}

void open_device_memory() {
  set_open(true);
}

void require_device_memory(const void* start, std::size_t bytes) {
  const auto* first = static_cast<const char*>(start);
  const auto after = allocations.upper_bound(first);
  if (after == allocations.begin() ||
      first + bytes > std::prev(after)->first + std::prev(after)->second) {
    violate("a buffer is not within one allocation of device memory");
  }
}

void violate(const std::string& rule) {
  std::fprintf(stderr, "assertion of the GPU double: %s\n", rule.c_str());
  std::abort();
}

}  // namespace gpu_double

using namespace gpu_double;

cudaError_t cudaDriverGetVersion(int* version) {
  *version = std::stoi(setting("DOUBLE_DRIVER", "13000"));
  return cudaSuccess;
}
cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
  if (setting("DOUBLE_FOR_TESTS_ONLY") != "yes") violate("this is not a GPU");
  *count = static_cast<int>(visible().size());
  if (std::stoi(setting("DOUBLE_DRIVER", "13000")) < 12000) return cudaErrorInsufficientDriver;
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}
cudaError_t cudaSetDevice(int index) {
  device = visible().at(index) - '0';
  int has_mpi = 0;
  if (void* ask = dlsym(RTLD_DEFAULT, "MPI_Initialized"))
    reinterpret_cast<int (*)(int*)>(ask)(&has_mpi);
  if (has_mpi == 0) std::fprintf(stderr, "the double's GPU %d is chosen before MPI_Init\n", device);
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*index*/) {
  *properties = {};
  std::strcpy(properties->name, "test double, not a GPU");
  properties->uuid.bytes[15] = static_cast<char>(device);
  properties->totalGlobalMem = total_bytes();
  return cudaSuccess;
}
cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int /*index*/) {
  std::snprintf(text, length, "ffff:0%d:00.0", device);
  return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*index*/) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor
               ? std::stoi(setting("DOUBLE_GENERATION", "9"))
               : 1000;
  return cudaSuccess;
}
cudaError_t cudaGetLastError() {
  return cudaSuccess;
}
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorNoDevice ? "no CUDA-capable device is detected"
                                    : "an error of the double";
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = free_bytes();
  *total = total_bytes();
  return cudaSuccess;
}
cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (bytes > free_bytes()) return cudaErrorMemoryAllocation;
  const int access = is_always_open() ? PROT_READ | PROT_WRITE : PROT_NONE;
  // Each allocation starts on a boundary of 2 MiB, as NCCL's do.
  constexpr std::size_t unit = 2 << 20;
  auto* wide = static_cast<char*>(
      mmap(nullptr, bytes + unit, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(wide) % unit;
  const std::size_t kept = (bytes + 4095) / 4096 * 4096;
  munmap(wide, skipped);
  munmap(wide + skipped + kept, unit - skipped);
  mprotect(*memory = wide + skipped, bytes, access);
  allocations[static_cast<char*>(*memory)] = bytes;
  return cudaSuccess;
}
cudaError_t cudaFree(void* memory) {
  munmap(memory, allocations.at(static_cast<char*>(memory)));
  allocations.erase(static_cast<char*>(memory));
  return cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (kind != cudaMemcpyDeviceToHost) require_device_memory(to, bytes);
  if (kind != cudaMemcpyHostToDevice) require_device_memory(from, bytes);
  if (static_cast<size_t>(std::abs(static_cast<char*>(to) - static_cast<const char*>(from))) <
      bytes) {
    violate("a copy overlaps");
  }
  enqueue(stream, [=] {
    open_device_memory();
    return std::memcpy(to, from, bytes) != nullptr;
  });
  return cudaSuccess;
}

// Any grid must do, so a small one saves time and tries the kernels' strides.
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t /*shared*/, cudaStream_t stream) {
  if (grid.x == 0 || block.x == 0 || block.x > 1024) return cudaErrorInvalidConfiguration;
  const auto kernel = reinterpret_cast<collscope::gpu::Kernel>(const_cast<void*>(function));
  enqueue(stream, [=, given = *static_cast<collscope::gpu::KernelArguments*>(arguments[0])] {
    open_device_memory();
    place = {.block_size = std::min(block.x, 5U), .grid_size = std::min(grid.x, 3U)};
    for (place.block.x = 0; place.block.x < place.grid_size.x; ++place.block.x) {
      for (place.thread.x = 0; place.thread.x < place.block_size.x; ++place.thread.x) kernel(given);
    }
    return true;
  });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new CUstream_st;
  return cudaSuccess;
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  if (stream->capture != nullptr) return cudaErrorStreamCaptureUnsupported;
  while (!stream->tasks.empty() && stream->tasks.front()()) stream->tasks.pop_front();
  set_open(false);
  if (stream->tasks.empty()) return cudaSuccess;
  syscall(SYS_sched_yield);  // for the other ranks; it does not count as the host's
  return cudaErrorNotReady;
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  cudaError_t state = cudaErrorNotReady;
  while (state == cudaErrorNotReady) state = cudaStreamQuery(stream);
  return state;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  static std::deque<CUevent_st> events;  // kept, since one may be destroyed while it is on a stream
  *event = &events.emplace_back();
  return cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) {
  return cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->time_us.reset();
  enqueue(stream, [=] { return (event->time_us = clock_us).has_value(); });
  return cudaSuccess;
}
cudaError_t cudaEventElapsedTime(float* time_ms, cudaEvent_t start, cudaEvent_t stop) {
  if (!start->time_us || !stop->time_us) return cudaErrorNotReady;
  *time_ms = static_cast<float>(*stop->time_us - *start->time_us) / 1000;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  stream->capture = new CUgraph_st;
  return cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status =
      stream->capture != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = std::exchange(stream->capture, nullptr);
  return cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st{*graph};
  ++graphs;
  return cudaSuccess;
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  --graphs;
  return cudaSuccess;
}
// It costs a microsecond, by which a test can tell that a graph ran.
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  enqueue(stream, [] { return ++clock_us > 0; });
  for (const Task& task : executable->tasks) enqueue(stream, task);
  return cudaSuccess;
}
// NOLINTEND(readability-identifier-naming)
