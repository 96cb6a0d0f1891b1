#include "gpu/cuda/cuda_device.hpp"

#include <dlfcn.h>

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/files.hpp"
#include "support/text.hpp"

namespace collscope::gpu {
namespace {

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string explain_missing_gpu(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "this node has no NVIDIA driver; run on a node with GPUs";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format(
        "the driver serves CUDA {}, and collscope is built with {}; build it with an older CUDA",
        cuda_version_text(driver), cuda_version_text(CUDART_VERSION));
  }
  return fmt::format(
      R"(no GPU is usable ({}); check CUDA_VISIBLE_DEVICES, and ask for GPUs ("gpus_per_node" in the site))",
      cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
}

Count pieces_of(const measure::PatternView& pattern) {
  return pattern.part == measure::PatternPart::all ? pattern.count : pattern.chunk_count();
}

}  // namespace

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(fmt::format("CUDA: {}", cudaGetErrorString(status)));
  }
}

const Allocator cuda_allocator{[](std::size_t bytes) {
                                 void* memory = nullptr;
                                 return cudaMalloc(&memory, bytes) == cudaSuccess ? memory
                                                                                  : nullptr;
                               },
                               [](void* memory) { cudaFree(memory); }};

// Since CUDA 12, choosing a device also makes its context, which is what UCX looks for.
void choose_cuda_device(int local_rank) {
  int visible = 0;
  if (cudaGetDeviceCount(&visible) == cudaSuccess && visible > 0)
    cudaSetDevice(local_rank % visible);
}

CudaDevice::CudaDevice(int local_rank, Allocator allocator) : allocator_(allocator) {
  cudaError_t status = cudaGetDeviceCount(&visible_);
  if (status != cudaSuccess || visible_ == 0) throw MachineError(explain_missing_gpu(status));
  index_ = local_rank % visible_;
  cudaStream_t stream = nullptr;
  status = cudaSetDevice(index_);
  if (status == cudaSuccess) status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (status != cudaSuccess) throw MachineError(explain_missing_gpu(status));
  stream_.reset(stream);
}

std::byte* CudaDevice::allocate(Count bytes) {
  if (void* memory = allocator_.allocate(bytes)) return static_cast<std::byte*>(memory);
  cudaGetLastError();  // or NCCL would take it for its own
  throw std::bad_alloc();
}

void CudaDevice::release(std::byte* memory, Count /*bytes*/) noexcept {
  allocator_.release(memory);
}

void CudaDevice::launch(Kernel kernel, KernelArguments arguments, Count bytes) {
  if (arguments.count == 0) return;
  constexpr Count threads = 256;
  constexpr Count most_blocks = 1 << 20;
  const Count blocks = std::min(bytes / (threads * bytes_per_thread) + 1, most_blocks);
  void* argument = &arguments;
  check_cuda(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(blocks), dim3(threads),
                              &argument, 0, stream()));
}

std::byte* CudaDevice::upload(std::span<const std::byte> period) {
  const std::size_t needed = sizeof(std::uint64_t) + period.size();
  if (needed > staging_bytes_) {
    void* larger = nullptr;
    check_cuda(cudaMalloc(&larger, 2 * needed));
    staging_.reset(larger);
    staging_bytes_ = 2 * needed;
  }
  std::byte* place = static_cast<std::byte*>(staging_.get()) + sizeof(std::uint64_t);
  check_cuda(
      cudaMemcpyAsync(place, period.data(), period.size(), cudaMemcpyHostToDevice, stream()));
  return place;
}

void CudaDevice::fill(std::byte* to, Count bytes, std::span<const std::byte> period) {
  if (bytes == 0) return;
  launch(fill_kernel(), {to, upload(period), nullptr, bytes, std::ssize(period)}, bytes);
  wait();
}

std::optional<Count> CudaDevice::find_difference(const std::byte* memory, Count bytes,
                                                 std::span<const std::byte> period) {
  if (bytes == 0) return std::nullopt;
  return run_comparison(comparison_kernel(),
                        {nullptr, upload(period), memory, bytes, std::ssize(period)}, bytes);
}

// An upload must come first, since it may move the place of the result.
std::optional<Count> CudaDevice::run_comparison(Kernel kernel, KernelArguments arguments,
                                                Count bytes) {
  arguments.to = static_cast<std::byte*>(staging_.get());
  Count first = bytes;
  check_cuda(cudaMemcpyAsync(arguments.to, &first, sizeof first, cudaMemcpyHostToDevice, stream()));
  launch(kernel, arguments, bytes);
  read(std::as_writable_bytes(std::span(&first, 1)), arguments.to);
  return first == bytes ? std::nullopt : std::optional(first);
}

// The chunks come first, and their size keeps the elements after them aligned.
measure::PatternView CudaDevice::upload(measure::PatternView pattern) {
  joined_.clear();
  const auto append = [&](const void* start, Count bytes) {
    const auto* from = static_cast<const std::byte*>(start);
    joined_.insert(joined_.end(), from, from + bytes);
    return std::ssize(joined_);
  };
  const Count table =
      append(pattern.chunks, pattern.chunk_count() * Count{sizeof(measure::PatternChunk)});
  const Count stamps = append(pattern.table, pattern.part == measure::PatternPart::all
                                                 ? pattern.table_length * pattern.element_bytes
                                                 : 0);
  if (pattern.stamps != nullptr) {
    append(pattern.stamps, measure::PatternView::stamp_count * pattern.element_bytes);
  }
  const std::byte* start = upload(joined_);
  pattern.chunks = reinterpret_cast<const measure::PatternChunk*>(start);
  pattern.table = start + table;
  if (pattern.stamps != nullptr) pattern.stamps = start + stamps;
  return pattern;
}

void CudaDevice::write(std::byte* to, const measure::PatternView& pattern) {
  if (pattern.count == 0) return;
  const Count count = pieces_of(pattern);
  launch(pattern_write_kernel(pattern), {.to = to, .count = count, .pattern = upload(pattern)},
         count * pattern.element_bytes);
  wait();
}

std::optional<Count> CudaDevice::find_mismatch(const std::byte* memory,
                                               const measure::PatternView& pattern) {
  if (pattern.count == 0) return std::nullopt;
  return run_comparison(pattern_comparison_kernel(pattern),
                        {.right = memory, .count = pieces_of(pattern), .pattern = upload(pattern)},
                        pattern.count * pattern.element_bytes * pattern.stride);
}

void CudaDevice::read(std::span<std::byte> to, const std::byte* from) {
  check_cuda(cudaMemcpyAsync(to.data(), from, to.size(), cudaMemcpyDeviceToHost, stream()));
  wait();
}

void CudaDevice::reduce(Datatype datatype, Op op, std::byte* to, const std::byte* left,
                        const std::byte* right, Count count) {
  launch(reduction_kernel(fixed_width(datatype), op), {to, left, right, count},
         count * size_bytes(datatype));
}

void CudaDevice::divide(Datatype datatype, std::byte* elements, Count count, int divisor) {
  launch(division_kernel(fixed_width(datatype)), {elements, nullptr, nullptr, count, divisor},
         count * size_bytes(datatype));
}

void CudaDevice::copy(std::byte* to, const std::byte* from, Count bytes) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()));
}

void CudaDevice::wait() {
  check_cuda(cudaStreamSynchronize(stream()));
}

Count CudaDevice::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total));
  return static_cast<Count>(free);
}

// NCCL finds a peer's GPU through NVML, which comes with the driver. Where NVML does not start,
// NCCL will say so itself.
bool CudaDevice::can_reach(const std::string& pci_address) const {
  static void* const nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  static const bool has_started =
      nvml != nullptr && reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"))() == 0;
  if (!has_started) return true;
  const auto find = reinterpret_cast<int (*)(const char*, void**)>(
      dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2"));
  void* handle = nullptr;
  return find(pci_address.c_str(), &handle) == 0;
}

int CudaDevice::generation() const {
  int major = 0;
  check_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index_));
  return major;
}

std::map<std::string, std::string> CudaDevice::describe() const {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index_));
  std::array<char, 32> address{};
  cudaDeviceGetPCIBusId(address.data(), address.size(), index_);
  std::string uuid = "GPU";
  for (int i = 0; i < 16; ++i) {
    uuid += fmt::format("{}{:02x}", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                        static_cast<unsigned char>(properties.uuid.bytes[i]));
  }
  const auto megahertz = [&](cudaDeviceAttr attribute) {
    int kilohertz = 0;
    cudaDeviceGetAttribute(&kilohertz, attribute, index_);
    return std::to_string(kilohertz / 1000);
  };
  int driver = 0;
  int runtime = 0;
  cudaDriverGetVersion(&driver);
  cudaRuntimeGetVersion(&runtime);
  return {{"model", properties.name},
          {"uuid", uuid},
          {"pci_address", address.data()},
          {"index", fmt::format("{} of {} visible", index_, visible_)},
          {"memory_bytes", std::to_string(properties.totalGlobalMem)},
          {"peak_clock_mhz", megahertz(cudaDevAttrClockRate)},
          {"peak_memory_clock_mhz", megahertz(cudaDevAttrMemoryClockRate)},
          {"driver",
           support::split(support::read_file("/proc/driver/nvidia/version").value_or(""), '\n')
               .front()},
          {"driver_cuda", cuda_version_text(driver)},
          {"cuda", cuda_version_text(runtime)}};
}

}  // namespace collscope::gpu
