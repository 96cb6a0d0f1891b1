// Work on the GPU's stream, and its timing.
#pragma once

#include <functional>

#include "gpu/nccl/communicator.hpp"
#include "gpu/nccl/rotation.hpp"

namespace collscope::gpu {

class StreamCall : public SelfTimed, private Attachment {
 public:
  /// It makes `group_calls` calls in one NCCL group wherever it is asked for one.
  StreamCall(NcclCommunicator& communicator, const Call& call, int group_calls = 1);
  ~StreamCall() override;
  StreamCall(const StreamCall&) = delete;
  StreamCall& operator=(const StreamCall&) = delete;

  Count scratch_bytes() const final { return rotation_.scratch_bytes(working_bytes()); }
  /// The buffers must be the same each time. Capturing and registering come before the clock
  /// starts. The result is divided by the calls of a group.
  std::int64_t run_timed(const Buffers& buffers, int calls) final;

 protected:
  /// Puts one call on the stream. It returns a failure, since a group may have to be ended first.
  virtual ncclResult_t enqueue(const Buffers& buffers) = 0;
  /// Puts a whole sample there.
  virtual void enqueue_all(const Buffers& buffers, int calls);
  /// The scratch memory that such a call needs.
  virtual Count working_bytes() const { return 0; }
  /// Of a range of the call's layout, or of its schedule.
  std::byte* address(const Buffers& buffers, Buffer buffer, Count offset) const;

  NcclCommunicator& communicator() const { return communicator_; }
  CudaDevice& device() const { return communicator_.context().device; }
  const Call& call() const { return call_; }
  const Layout& layout() const { return layout_; }

 private:
  using Event = CudaHandle<cudaEvent_t, cudaEventDestroy>;
  using Graph = CudaHandle<cudaGraphExec_t, cudaGraphExecDestroy>;

  static Event make_event();
  void register_buffers(const Buffers& buffers);
  Graph capture(const Buffers& buffers, int calls);
  void detach() noexcept final;

  NcclCommunicator& communicator_;
  Call call_;
  Layout layout_;
  Count element_bytes_;
  int group_calls_;
  Rotation rotation_;
  Event start_ = make_event();
  Event stop_ = make_event();
  // By the number of calls in each.
  std::map<int, Graph> graphs_;
  // Each undoes one registration.
  std::vector<std::function<void()>> registrations_;
};

/// What the implementations on NCCL have in common.
class OnNccl : public Implementation {
 public:
  explicit OnNccl(NcclCommunicator& communicator) : communicator_(communicator) {}
  /// Also connects again, since a candidate that shares the communicator may have had it aborted.
  void enter() final;
  void leave() noexcept final { communicator_.hide_choice(); }

 protected:
  NcclCommunicator& communicator() const { return communicator_; }

 private:
  NcclCommunicator& communicator_;
};

}  // namespace collscope::gpu
