// An NCCL communicator that is made when first needed, and again after it has been aborted.
#pragma once

#include <nccl.h>

#include <functional>
#include <set>

#include "backend/gpu_library.hpp"
#include "gpu/cuda/cuda_device.hpp"
#include "model/nccl_names.hpp"

static_assert(NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 0),
              "this NCCL is too old; configure with -DCOLLSCOPE_GPU=OFF");

namespace collscope::gpu {

/// What the communicators of one rank share.
struct NcclContext {
  backend::GpuRequest request;
  CudaDevice& device;
  /// As NCCL_VERSION gives it.
  int version;
};

/// Something that refers to a communicator, and must go before it does.
class Attachment {
 public:
  virtual ~Attachment() = default;
  /// Registrations need no undoing here, since an abort frees them.
  virtual void detach() noexcept = 0;
};

class NcclCommunicator {
 public:
  NcclCommunicator(const NcclContext& context, NcclChoice choice, Split split);
  ~NcclCommunicator();
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;

  /// Collective over the whole team, with the choice shown. If any rank has lost its communicator,
  /// all make new ones.
  void connect();
  /// Puts the forced choice into the environment, where NCCL looks for it when a communicator is
  /// made and again in each call; and takes it out.
  void show_choice();
  void hide_choice() noexcept;
  /// Throws if it has been aborted.
  ncclComm_t get() const;
  int rank() const { return seat_.rank; }
  const NcclContext& context() const { return context_; }

  /// Aborts on a failure, and throws: Unsupported where NCCL cannot serve a forced choice.
  void check(ncclResult_t result);
  /// Polls the stream and the communicator's errors, and never sleeps in CUDA. After an error or
  /// the deadline, it aborts and throws.
  void wait();

  std::set<Attachment*> attachments;

 private:
  void abort() noexcept;

  const NcclContext& context_;
  NcclChoice choice_;
  Split split_;
  Split::Seat seat_;
  ncclComm_t comm_ = nullptr;
  // What the shown variables were before.
  std::map<const char*, std::optional<std::string>> hidden_;
};

/// Runs `calls` as one group.
template <class Calls>
void in_group(NcclCommunicator& communicator, Calls calls) {
  communicator.check(ncclGroupStart());
  const ncclResult_t first_failure = calls();
  const ncclResult_t result = ncclGroupEnd();
  communicator.check(first_failure != ncclSuccess ? first_failure : result);
}

}  // namespace collscope::gpu
