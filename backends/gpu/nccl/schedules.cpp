// Runs a Schedule on one stream. The stream's order does what waiting does on the CPU, so the host
// never waits between steps.
#include "executor/device_ops.hpp"
#include "executor/executor.hpp"
#include "gpu/nccl/implementations.hpp"

namespace collscope::gpu {
namespace {

using executor::TransportMessage;

// NCCL runs messages together only within a group, so they are held back until their wait.
class NcclTransport final : public executor::Transport {
 public:
  NcclTransport(NcclCommunicator& on, std::size_t messages) : on_(on), started_(messages) {}

  void start_send(const TransportMessage& message, const std::byte* from) override {
    started_[message.number] = {&message, const_cast<std::byte*>(from)};
  }
  void start_receive(const TransportMessage& message, std::byte* to) override {
    started_[message.number] = {&message, to};
  }
  void wait(int first, int count) override {
    ncclComm_t comm = on_.get();
    cudaStream_t stream = on_.context().device.stream();
    on_.check(in_group([&] {
      ncclResult_t result = ncclSuccess;
      for (int number = first; number < first + count && result == ncclSuccess; ++number) {
        const auto [m, data] = started_[number];
        result = m->is_send ? ncclSend(data, m->bytes, ncclInt8, m->peer, comm, stream)
                            : ncclRecv(data, m->bytes, ncclInt8, m->peer, comm, stream);
      }
      return result;
    }));
  }
  bool test(int first, int count) override {
    wait(first, count);
    return true;
  }

 private:
  NcclCommunicator& on_;
  std::vector<std::pair<const TransportMessage*, std::byte*>> started_;
};

// The stream holds messages too, so waiting for it must watch for NCCL's errors and the deadline.
class NcclOps final : public executor::DeviceOps {
 public:
  NcclOps(NcclCommunicator& on, const Call& call)
      : executor::DeviceOps(on.context().device, call, on.rank()), on_(on) {}
  void synchronize() override { on_.wait(); }

 private:
  NcclCommunicator& on_;
};

class ScheduleCall final : public StreamCall {
 public:
  ScheduleCall(NcclCommunicator& on, const Call& of, const Schedule& schedule)
      : StreamCall(on, of) {
    executor::CompiledSchedule compiled = executor::compile_schedule(
        schedule, of.datatype, {.stream = executor::StreamUse::everything});
    // NCCL drops empty messages, so signals carry a byte from and to the end of the scratch.
    for (TransportMessage& message : compiled.messages) {
      if (message.bytes > 0) continue;
      message.address = {Buffer::scratch, compiled.scratch_bytes + (message.is_send ? 0 : 1)};
      message.bytes = 1;
    }
    compiled.scratch_bytes += 2;
    auto transport = std::make_unique<NcclTransport>(on, compiled.messages.size());
    executor_ = executor::make_executor(std::move(compiled), std::move(transport),
                                        std::make_unique<NcclOps>(on, of));
  }

  void run_traced(const Buffers& buffers, Tracer& tracer) override {
    executor_->run_traced(buffers, tracer);
  }

 private:
  Count working_bytes() const override { return executor_->scratch_bytes(); }
  ncclResult_t enqueue(const Buffers& buffers) override {
    executor_->run(buffers);
    return ncclSuccess;
  }

  std::unique_ptr<Prepared> executor_;
};

class NcclReference final : public OnNccl {
 public:
  NcclReference(NcclCommunicator& on, ChosenAlgorithm chosen)
      : OnNccl(on), chosen_(std::move(chosen)) {}

  Refusal refuses(const Call& call) const override { return chosen_.refuses(call); }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    communicator().connect();
    const backend::GpuRequest& request = communicator().context().request;
    return std::make_unique<ScheduleCall>(
        communicator(), call, chosen_.build(call, request.placement, request.team.rank()));
  }
  bool runs_as_named() const override { return true; }

 private:
  ChosenAlgorithm chosen_;
};

}  // namespace

std::unique_ptr<Implementation> make_nccl_reference(NcclCommunicator& communicator,
                                                    ChosenAlgorithm chosen) {
  return std::make_unique<NcclReference>(communicator, std::move(chosen));
}

}  // namespace collscope::gpu
