// Work on the GPU's stream, timed by CUDA events.
#pragma once

#include "gpu/nccl/communicator.hpp"

namespace collscope::gpu {

struct StreamOptions {
  bool graph = false;
  bool registered = false;
};

class StreamCall : public SelfTimed, private Attachment {
 public:
  StreamCall(NcclCommunicator& communicator, const Call& call, StreamOptions options);
  ~StreamCall() override;
  StreamCall(const StreamCall&) = delete;
  StreamCall& operator=(const StreamCall&) = delete;

  /// The buffers must be the same each time. Capturing and registering come before the first event.
  std::int64_t run_timed(const Buffers& buffers, int calls) final;

 protected:
  /// Puts one call on the stream.
  virtual void enqueue(const Buffers& buffers) = 0;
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
  StreamOptions options_;
  Event start_ = make_event();
  Event stop_ = make_event();
  // By the number of calls in each.
  std::map<int, Graph> graphs_;
  std::vector<std::pair<ncclComm_t, void*>> registrations_;
};

/// What the implementations on NCCL have in common.
class OnNccl : public Implementation {
 public:
  OnNccl(NcclCommunicator& communicator, StreamOptions options)
      : communicator_(communicator), options_(options) {}
  /// Also connects again, since a candidate that shares the communicator may have had it aborted.
  void enter() final;
  void leave() noexcept final { communicator_.hide_choice(); }

 protected:
  NcclCommunicator& communicator() const { return communicator_; }
  StreamOptions options() const { return options_; }

 private:
  NcclCommunicator& communicator_;
  StreamOptions options_;
};

}  // namespace collscope::gpu
