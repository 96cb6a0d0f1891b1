#include "mpi/executors/resumable.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/reduce_kernels.hpp"
#include "mpi/executors/executor.hpp"
#include "schedule/lowering.hpp"

namespace collscope {
namespace {

class Resumable final : public SplitCall {
 public:
  Resumable(const Schedule& schedule, const Call& call, MPI_Comm comm)
      : element_bytes_(size_bytes(call.datatype)),
        kernel_(reduce_kernel(call.datatype, call.op)),
        is_persistent_(call.mode == Mode::persistent),
        comm_(comm) {
    for (const Step& step : schedule.steps) {
      Stage& stage = stages_.emplace_back();
      const Step lowered = lower(step, schedule);
      scratch_bytes_ = std::max(scratch_bytes_, scratch_extent(lowered) * element_bytes_);
      for (const Operation& op : lowered.operations)
        op.is_transfer() ? cut(op, stage.transfers) : stage.local.push_back(op);
      std::ranges::stable_sort(stage.transfers, {}, &Operation::is_outgoing);
      stage.requests.assign(stage.transfers.size(), MPI_REQUEST_NULL);
    }
  }

  ~Resumable() override {
    for (Stage& stage : stages_) {
      for (MPI_Request& request : stage.requests) {
        if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
      }
    }
  }
  Resumable(const Resumable&) = delete;
  Resumable& operator=(const Resumable&) = delete;

  Count scratch_bytes() const override { return scratch_bytes_; }

  void bind(const Buffers& buffers) override {
    buffers_ = buffers;
    if (!is_persistent_) return;
    for (Stage& stage : stages_) make_requests(stage, MPI_Send_init, MPI_Recv_init);
  }

  void start(const Buffers& buffers) override {
    if (!is_persistent_) buffers_ = buffers;
    current_ = 0;
    post();
    if (!stages_.empty() && stages_[0].requests.empty()) test();
  }

  void test() override {
    for (int is_done = 0; current_ < stages_.size(); finish_stage()) {
      std::vector<MPI_Request>& requests = stages_[current_].requests;
      check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &is_done,
                            MPI_STATUSES_IGNORE));
      if (is_done == 0) return;
    }
  }

  void wait() override {
    for (; current_ < stages_.size(); finish_stage()) {
      std::vector<MPI_Request>& requests = stages_[current_].requests;
      check_mpi(
          MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    }
  }

 private:
  struct Stage {
    std::vector<Operation> transfers;
    std::vector<MPI_Request> requests;
    std::vector<Operation> local;
  };

  void cut(Operation op, std::vector<Operation>& parts) const {
    const Count most = longest_message_bytes / element_bytes_;
    for (; op.count > most; op.count -= most, op.to.offset += most, op.from.offset += most)
      parts.emplace_back(op).count = most;
    parts.push_back(op);
  }

  std::byte* at(Address address) const {
    return buffers_.start_of(address.buffer) + address.offset * element_bytes_;
  }

  void make_requests(Stage& stage, decltype(&MPI_Isend) send, decltype(&MPI_Irecv) receive) {
    for (std::size_t i = 0; i < stage.transfers.size(); ++i) {
      const Operation& op = stage.transfers[i];
      const int bytes = static_cast<int>(op.count * element_bytes_);
      check_mpi(op.is_outgoing()
                    ? send(at(op.from), bytes, MPI_BYTE, op.peer, 0, comm_, &stage.requests[i])
                    : receive(at(op.to), bytes, MPI_BYTE, op.peer, 0, comm_, &stage.requests[i]));
    }
  }

  // MPI_Startall need not keep the order, on which matching rests.
  void post() {
    if (current_ == stages_.size()) return;
    if (!is_persistent_) return make_requests(stages_[current_], MPI_Isend, MPI_Irecv);
    for (MPI_Request& request : stages_[current_].requests) check_mpi(MPI_Start(&request));
  }

  void finish_stage() {
    for (const Operation& op : stages_[current_++].local) {
      if (op.kind == Operation::Kind::reduce)
        kernel_(at(op.to), at(op.from), at(op.right), op.count);
      if (op.kind == Operation::Kind::copy)
        std::memmove(at(op.to), at(op.from), op.count * element_bytes_);
    }
    post();
  }

  Count element_bytes_;
  ReduceKernel kernel_;
  bool is_persistent_;
  MPI_Comm comm_;
  std::vector<Stage> stages_;
  Count scratch_bytes_ = 0;
  Buffers buffers_;
  std::size_t current_ = 0;
};

}  // namespace

std::unique_ptr<Prepared> prepare_resumable(const Schedule& schedule, const Call& call,
                                            MPI_Comm comm) {
  return std::make_unique<Resumable>(schedule, call, comm);
}

}  // namespace collscope
