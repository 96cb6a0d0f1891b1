#include "measure/gpu.hpp"

#include <dlfcn.h>

#include <collscope/error.hpp>
#include <fmt/format.h>

namespace collscope {

std::unique_ptr<GpuBackend> open_gpu(const GpuRequest& request) {
  constexpr const char* file = "libcollscope-gpu.so";
  void* library = dlopen(file, RTLD_NOW);
  if (library != nullptr) {
    return (*static_cast<GpuOpener*>(dlsym(library, gpu_opener_symbol)))(request);
  }
  const std::string_view error = dlerror();
  if (error.starts_with(file)) {
    throw MachineError(
        "this collscope was built without CUDA and NCCL; put nvcc on PATH and NCCL's directory in "
        "NCCL_HOME, and build again");
  }
  throw MachineError(
      fmt::format("{}; load the CUDA and NCCL modules that collscope was built with", error));
}

}  // namespace collscope
