// One GPU and one stream, through the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cuda/kernels.hpp"
#include "measure/device.hpp"

namespace collscope::gpu {

/// Throws std::runtime_error with the runtime's text.
void check_cuda(cudaError_t status);

template <auto destroy>
struct CudaDeleter {
  void operator()(auto* handle) const { destroy(handle); }
};

/// Owns one of the runtime's handles.
template <class Handle, auto destroy>
using CudaHandle = std::unique_ptr<std::remove_pointer_t<Handle>, CudaDeleter<destroy>>;

/// Where the buffers of cases come from. Null stands for a failure.
struct Allocator {
  void* (*allocate)(std::size_t bytes);
  void (*release)(void* memory);
  bool needs_buffers_at_start = false;
};
extern const Allocator cuda_allocator;

/// Makes the GPU current that a CudaDevice of this rank will take, if there is one.
void choose_cuda_device(int local_rank);

class CudaDevice final : public measure::Device {
 public:
  /// Of the GPUs that this process can see, which CUDA_VISIBLE_DEVICES and SLURM decide, it takes
  /// the one at its rank's place within the node. Throws MachineError.
  CudaDevice(int local_rank, Allocator allocator);

  cudaStream_t stream() const { return stream_.get(); }

  std::byte* allocate(Count bytes) override;
  void release(std::byte* memory, Count bytes) noexcept override;
  bool needs_buffers_at_start() const override { return allocator_.needs_buffers_at_start; }
  void fill(std::byte* to, Count bytes, std::span<const std::byte> period) override;
  std::optional<Count> find_difference(const std::byte* memory, Count bytes,
                                       std::span<const std::byte> period) override;
  void write(std::byte* to, const measure::PatternView& pattern) override;
  std::optional<Count> find_mismatch(const std::byte* memory,
                                     const measure::PatternView& pattern) override;
  void read(std::span<std::byte> to, const std::byte* from) override;

  void reduce(Datatype datatype, Op op, std::byte* to, const std::byte* left,
              const std::byte* right, Count count) override;
  void divide(Datatype datatype, std::byte* elements, Count count, int divisor) override;
  void copy(std::byte* to, const std::byte* from, Count bytes) override;
  void wait() override;

  Count free_bytes() const override;
  std::map<std::string, std::string> describe() const override;
  bool can_reach(const std::string& pci_address) const override;
  /// The major number of its compute capability: 9 for an H100.
  int generation() const;

 private:
  void launch(Kernel kernel, KernelArguments arguments, Count bytes);
  std::byte* upload(std::span<const std::byte> period);
  measure::PatternView upload(measure::PatternView pattern);
  std::optional<Count> run_comparison(Kernel kernel, KernelArguments arguments, Count bytes);

  Allocator allocator_;
  int index_ = 0;
  int visible_ = 0;
  CudaHandle<cudaStream_t, cudaStreamDestroy> stream_;
  // A comparison's result, and then a period or a pattern's arrays.
  CudaHandle<void*, cudaFree> staging_;
  std::size_t staging_bytes_ = 0;
  // A pattern's arrays are joined here, so that one copy takes them to the GPU.
  std::vector<std::byte> joined_;
};

}  // namespace collscope::gpu
