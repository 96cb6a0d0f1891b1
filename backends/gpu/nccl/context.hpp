// What the communicators of one rank share.
#pragma once

#include <dlfcn.h>
#include <nccl.h>

#include "backend/gpu_library.hpp"
#include "gpu/cuda/cuda_device.hpp"
#include "gpu/nccl/tuning_log.hpp"
#include "gpu/nccl/variable_slot.hpp"

static_assert(NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 0),
              "this NCCL is too old; configure with -DCOLLSCOPE_GPU=OFF");

namespace collscope::gpu {

/// NCCL's switches register memory in pieces of this size, and only from the start of one.
inline constexpr Count registration_unit_bytes = Count{2} << 20U;

inline constexpr int first_with_windows = NCCL_VERSION(2, 27, 0);

constexpr Count rounded_up(Count bytes, Count unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// The variables that NCCL reads anew for each communicator.
struct ChoiceVariables {
  VariableSlot algorithm{"NCCL_ALGO"};
  VariableSlot protocol{"NCCL_PROTO"};
  VariableSlot collnet{"NCCL_COLLNET_ENABLE"};

  void restore() noexcept {
    for (VariableSlot* slot : {&algorithm, &protocol, &collnet}) slot->restore();
  }
};

struct NcclContext {
  backend::GpuRequest request;
  CudaDevice& device;
  /// That of the loaded library, as NCCL_VERSION gives it.
  int version;
  ChoiceVariables& variables;
  /// Null unless this rank's log is read.
  TuningLog* log = nullptr;
  /// For each split, what NCCL allows by itself. It is filled only on the rank that reads it.
  std::map<Split, UsableChoices> allowed_choices{};

  /// Looks up a function by name, so that one build serves older libraries too. Null before the
  /// version that brought it.
  template <class Function>
  Function* function_since(int first_version, const char* name) const {
    return version >= first_version ? reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name))
                                    : nullptr;
  }
};

}  // namespace collscope::gpu
