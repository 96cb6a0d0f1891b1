// Runs a Schedule on one stream. Its order does what waiting does on the processor, so the host
// never waits between steps.
#include <algorithm>

#include "gpu/nccl/implementations.hpp"
#include "schedule/lowering.hpp"

namespace collscope {
namespace {

class ScheduleCall final : public StreamCall {
 public:
  ScheduleCall(NcclCommunicator& on, const Call& of, StreamOptions options,
               const Schedule& schedule)
      : StreamCall(on, of, options) {
    for (const Step& step : schedule.steps) {
      steps_.push_back(separate_copies(lower(step, schedule), schedule));
      scratch_count_ = std::max(scratch_count_, scratch_extent(steps_.back()));
    }
    int number = 0;
    for (const Step& step : steps_) {
      std::ranges::copy(regions_of(step, ++number, size_bytes(of.datatype)),
                        std::back_inserter(parts_));
    }
  }

  // NCCL drops empty messages, so signals carry a byte from and to two elements beyond the scratch.
  Count scratch_bytes() const override {
    return (scratch_count_ + 2) * size_bytes(call().datatype);
  }

  // The host's clock can only time a region by waiting for it, which the pass's overhead shows.
  void run_traced(const Buffers& buffers, Tracer& tracer) override {
    for (const auto& [region, operations] : parts_) {
      tracer.enter(region);
      enqueue_part(operations, buffers);
      communicator().wait();
    }
    enqueue_average(buffers);
    communicator().wait();
  }

 private:
  void enqueue(const Buffers& buffers) override {
    for (const StepPart& part : parts_) enqueue_part(part.operations, buffers);
    enqueue_average(buffers);
  }

  void enqueue_part(std::span<const Operation> operations, const Buffers& buffers) {
    if (operations.front().is_transfer()) {
      ncclComm_t comm = communicator().get();
      in_group(communicator(), [&] {
        ncclResult_t result = ncclSuccess;
        for (auto op = operations.begin(); op != operations.end() && result == ncclSuccess; ++op) {
          result = transfer(*op, buffers, comm);
        }
        return result;
      });
      return;
    }
    const auto at = [&](Address a) { return address(buffers, a.buffer, a.offset); };
    for (const Operation& op : operations) {
      if (op.kind == Operation::Kind::reduce) {
        device().reduce(call().datatype, call().op, at(op.to), at(op.from), at(op.right), op.count);
      } else {
        device().copy(at(op.to), at(op.from), op.count * size_bytes(call().datatype));
      }
    }
  }

  void enqueue_average(const Buffers& buffers) {
    if (call().op != Op::avg) return;
    const Range output = layout().output;
    device().divide(call().datatype, address(buffers, output.buffer, output.offset), output.count,
                    call().ranks);
  }

  ncclResult_t transfer(const Operation& op, const Buffers& buffers, ncclComm_t comm) const {
    const bool sends = op.is_outgoing();
    const bool is_signal = !op.reads() && !op.writes();
    const Address place = is_signal ? Address{Buffer::scratch, scratch_count_ + (sends ? 0 : 1)}
                          : sends   ? op.from
                                    : op.to;
    std::byte* data = address(buffers, place.buffer, place.offset);
    const Count bytes = is_signal ? 1 : op.count * size_bytes(call().datatype);
    return sends ? ncclSend(data, bytes, ncclInt8, op.peer, comm, device().stream())
                 : ncclRecv(data, bytes, ncclInt8, op.peer, comm, device().stream());
  }

  std::vector<Step> steps_;
  std::vector<StepPart> parts_;  // of those steps
  Count scratch_count_ = 0;
};

class NcclReference final : public OnNccl {
 public:
  NcclReference(NcclCommunicator& on, ChosenAlgorithm chosen, StreamOptions options)
      : OnNccl(on, options), chosen_(std::move(chosen)) {}

  Refusal refuses(const Call& call) const override { return chosen_.refuses(call); }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    communicator().connect();
    const GpuRequest& request = communicator().context().request;
    return std::make_unique<ScheduleCall>(
        communicator(), call, options(),
        chosen_.build(call, request.placement, request.team.rank()));
  }
  bool runs_as_named() const override { return true; }

 private:
  ChosenAlgorithm chosen_;
};

}  // namespace

std::unique_ptr<Implementation> make_nccl_reference(NcclCommunicator& communicator,
                                                    ChosenAlgorithm chosen, StreamOptions options) {
  return std::make_unique<NcclReference>(communicator, std::move(chosen), options);
}

}  // namespace collscope
