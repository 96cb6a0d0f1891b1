// `pingpong`, `stream` and `sendrecv` over ncclSend and ncclRecv.
#include "gpu/nccl/implementations.hpp"

namespace collscope::gpu {
namespace {

class NcclMessages final : public StreamCall {
 public:
  using StreamCall::StreamCall;
  bool is_timed() const override { return !is_between_two(call().collective) || rank_ == 0; }

 private:
  // A window of `stream` is one group, and a round trip counts as two calls.
  void enqueue_all(const Buffers& buffers, int calls) override {
    if (call().collective != Collective::stream) {
      const bool is_pingpong = call().collective == Collective::pingpong;
      return StreamCall::enqueue_all(buffers, is_pingpong ? (calls + 1) / 2 : calls);
    }
    communicator().check(in_group([&] {
      ncclResult_t result = ncclSuccess;
      for (int done = 0; done < calls && result == ncclSuccess; ++done) result = enqueue(buffers);
      return result;
    }));
  }

  ncclResult_t enqueue(const Buffers& buffers) override {
    const int ranks = call().ranks;
    if (call().collective == Collective::sendrecv) {
      return in_group([&] {
        const ncclResult_t result = send(buffers, (rank_ + 1) % ranks);
        return result != ncclSuccess ? result : receive(buffers, (rank_ + ranks - 1) % ranks);
      });
    }
    if (rank_ != 0 && rank_ != ranks - 1) return ncclSuccess;
    const int peer = ranks - 1 - rank_;
    const ncclResult_t result = rank_ == 0 ? send(buffers, peer) : receive(buffers, peer);
    if (result != ncclSuccess || call().collective == Collective::stream) return result;
    return rank_ == 0 ? receive(buffers, peer) : send(buffers, peer);
  }

  ncclResult_t send(const Buffers& buffers, int peer) const {
    return ncclSend(buffers.input, call().bytes(), ncclUint8, peer, communicator().get(),
                    device().stream());
  }
  ncclResult_t receive(const Buffers& buffers, int peer) const {
    return ncclRecv(buffers.output, call().bytes(), ncclUint8, peer, communicator().get(),
                    device().stream());
  }

  int rank_ = communicator().rank();
};

class NcclPointToPoint final : public OnNccl {
 public:
  NcclPointToPoint(NcclCommunicator& on, int group_calls) : OnNccl(on), group_calls_(group_calls) {}

  Refusal refuses(const Call& call) const override {
    if (call.stride > 1) return "NCCL takes contiguous buffers";
    if (communicator().kind().registration == Registration::symmetric)
      return "symmetric windows are for allreduce, allgather, reduce_scatter and alltoall";
    if (group_calls_ > 1 && is_between_two(call.collective))
      return "it decides by itself which of its messages form a group";
    return std::nullopt;
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    const Engagement engaged(*this);
    communicator().connect();
    return std::make_unique<NcclMessages>(communicator(), call, group_calls_);
  }

  bool runs_as_named() const override { return true; }

 private:
  int group_calls_;
};

}  // namespace

std::unique_ptr<Implementation> make_nccl_point_to_point(NcclCommunicator& communicator,
                                                         int group_calls) {
  return std::make_unique<NcclPointToPoint>(communicator, group_calls);
}

}  // namespace collscope::gpu
