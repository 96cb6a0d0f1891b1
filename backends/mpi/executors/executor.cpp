#include "mpi/executors/executor.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/reduce_kernels.hpp"
#include "mpi/substrate.hpp"
#include "schedule/lowering.hpp"
#include "schedule/overlap.hpp"
#include "schedule/registry.hpp"

namespace collscope {
namespace {

using Kind = Operation::Kind;

// One end of a message. Here and below, offsets are in bytes.
struct Transfer {
  Address address{};
  int bytes = 0;
  int peer = 0;
  int tag = 0;
};

struct Instruction {
  enum class Code : std::uint8_t {
    send,
    recv,
    sendrecv,
    isend,
    irecv,
    wait,
    wait_one,
    reduce,
    copy
  };
  Code code;
  Transfer out{};
  Transfer in{};
  // Elements to reduce, bytes to copy, or the request to wait for.
  Count count = 0;
  Address to{};
  Address left{};
  Address right{};
};
using Code = Instruction::Code;

// The instructions of one region. The program itself holds no marks, so timed calls pay nothing.
struct Passage {
  Region region;
  std::size_t end;
};

class Compiler {
 public:
  Compiler(Count element_bytes, Count part_bytes)
      : element_bytes_(element_bytes), part_bytes_(part_bytes) {}

  // Without `with_transfers`, `add_events` has seen to them.
  void add(const Step& lowered, bool with_transfers = true) {
    scratch_bytes = std::max(scratch_bytes, scratch_extent(lowered) * element_bytes_);
    for (const auto& [region, operations] : regions_of(lowered, ++steps_, element_bytes_)) {
      if (region.activity == Activity::communication) {
        if (with_transfers) add_transfers(operations);
      } else {
        for (const Operation& op : operations) add_local(op);
      }
      passages.push_back({region, program.size()});
    }
  }

  void add_events(const std::vector<TransferEvent>& events) {
    for (const auto& [start, awaited] : events) {
      if (!start) {
        for (Count request = first_requests_[awaited]; request < first_requests_[awaited + 1];
             ++request) {
          program.push_back({.code = Code::wait_one, .count = request});
        }
        continue;
      }
      std::vector<Transfer> parts;
      cut(*start, parts);
      for (const Transfer& part : parts)
        program.push_back({start->is_outgoing() ? Code::isend : Code::irecv, part, part});
      most_requests += parts.size();
      first_requests_.push_back(static_cast<Count>(most_requests));
    }
  }

  /// Turns the schedule's peers into what MPI is given.
  void address(const PeerGroup& group) {
    for (Instruction& it : program) {
      const Envelope to = group.to(it.out.peer);
      const Envelope from = group.from(it.in.peer);
      it.out = {it.out.address, it.out.bytes, to.rank, to.tag};
      it.in = {it.in.address, it.in.bytes, from.rank, from.tag};
    }
  }

  std::vector<Instruction> program;
  std::vector<Passage> passages;
  Count scratch_bytes = 0;
  std::size_t most_requests = 0;

 private:
  Address in_bytes(Address address, Count beyond = 0) const {
    return {address.buffer, address.offset * element_bytes_ + beyond};
  }

  void cut(const Operation& op, std::vector<Transfer>& parts) const {
    const Count bytes = op.count * element_bytes_;
    for (Count done = 0; done == 0 || done < bytes; done += part_bytes_) {
      parts.push_back({in_bytes(op.is_outgoing() ? op.from : op.to, done),
                       static_cast<int>(std::min(part_bytes_, bytes - done)), op.peer});
    }
  }

  void add_local(const Operation& op) {
    const bool reduce = op.kind == Kind::reduce;
    program.push_back({.code = reduce ? Code::reduce : Code::copy,
                       .count = reduce ? op.count : op.count * element_bytes_,
                       .to = in_bytes(op.to),
                       .left = in_bytes(op.from),
                       .right = in_bytes(op.right)});
  }

  // The blocking calls are the quickest, so they serve wherever one can do a whole step.
  void add_transfers(std::span<const Operation> transfers) {
    std::vector<Transfer> sends;
    std::vector<Transfer> receives;
    for (const Operation& op : transfers) cut(op, op.is_outgoing() ? sends : receives);
    if (sends.size() > 1 || receives.size() > 1) {
      for (const Transfer& in : receives) program.push_back({.code = Code::irecv, .in = in});
      for (const Transfer& out : sends) program.push_back({.code = Code::isend, .out = out});
      program.push_back({Code::wait});
      most_requests = std::max(most_requests, sends.size() + receives.size());
    } else if (!sends.empty() && !receives.empty()) {
      program.push_back({Code::sendrecv, sends[0], receives[0]});
    } else if (!sends.empty()) {
      program.push_back({.code = Code::send, .out = sends[0]});
    } else if (!receives.empty()) {
      program.push_back({.code = Code::recv, .in = receives[0]});
    }
  }

  Count element_bytes_;
  Count part_bytes_;
  int steps_ = 0;
  // Of each transfer that an event has started, and then the end.
  std::vector<Count> first_requests_{0};
};

struct OnHost {
  void reduce(std::byte* to, const std::byte* left, const std::byte* right, Count count) const {
    if (moves_data()) kernel(to, left, right, count);
    charge_reduction(count * element_bytes);
  }
  static void copy(std::byte* to, const std::byte* from, Count bytes) {
    if (moves_data()) std::memmove(to, from, bytes);
    charge_copy(bytes);
  }
  static void settle() {}
  static void finish(const Buffers& /*buffers*/) {}

  ReduceKernel kernel;
  Count element_bytes;
};

// MPI knows nothing of streams, so kernels must have ended before a transfer starts.
struct OnDevice {
  void reduce(std::byte* to, const std::byte* left, const std::byte* right, Count count) {
    device.reduce(call.datatype, call.op, to, left, right, count);
    is_busy = true;
  }
  void copy(std::byte* to, const std::byte* from, Count bytes) {
    device.copy(to, from, bytes);
    is_busy = true;
  }
  void settle() {
    if (std::exchange(is_busy, false)) device.wait();
  }
  void finish(const Buffers& buffers) {
    if (call.op == Op::avg) {
      device.divide(call.datatype, buffers.start_of(output.buffer), output.count, call.ranks);
      is_busy = true;
    }
    settle();
  }

  Device& device;
  Call call;
  Range output;
  bool is_busy = false;
};

template <class Local>
class Executor final : public Prepared {
 public:
  Executor(Compiler compiled, Local local, MPI_Comm comm)
      : program_(std::move(compiled.program)),
        passages_(std::move(compiled.passages)),
        requests_(compiled.most_requests),
        scratch_bytes_(compiled.scratch_bytes),
        local_(local),
        comm_(comm) {}

  Count scratch_bytes() const override { return scratch_bytes_; }

  void run(const Buffers& buffers) override {
    int pending = 0;
    execute(program_, buffers, pending);
    local_.finish(buffers);
  }

  void run_traced(const Buffers& buffers, Tracer& tracer) override {
    std::size_t next = 0;
    int pending = 0;
    for (const auto& [region, end] : passages_) {
      tracer.enter(region);
      execute(std::span(program_).subspan(next, end - next), buffers, pending);
      local_.settle();
      next = end;
    }
    local_.finish(buffers);
  }

 private:
  [[gnu::always_inline]] void execute(std::span<const Instruction> instructions,
                                      const Buffers& buffers, int& pending) {
    const std::array bases{const_cast<std::byte*>(buffers.input), buffers.output, buffers.scratch};
    const auto at = [&](Address a) { return bases[static_cast<std::size_t>(a.buffer)] + a.offset; };
    for (const auto& [code, out, in, count, to, left, right] : instructions) {
      if (code != Code::reduce && code != Code::copy) local_.settle();
      switch (code) {
        case Code::sendrecv:
          check_mpi(MPI_Sendrecv(at(out.address), out.bytes, MPI_BYTE, out.peer, out.tag,
                                 at(in.address), in.bytes, MPI_BYTE, in.peer, in.tag, comm_,
                                 MPI_STATUS_IGNORE));
          break;
        case Code::send:
          check_mpi(MPI_Send(at(out.address), out.bytes, MPI_BYTE, out.peer, out.tag, comm_));
          break;
        case Code::recv:
          check_mpi(MPI_Recv(at(in.address), in.bytes, MPI_BYTE, in.peer, in.tag, comm_,
                             MPI_STATUS_IGNORE));
          break;
        case Code::isend:
          check_mpi(MPI_Isend(at(out.address), out.bytes, MPI_BYTE, out.peer, out.tag, comm_,
                              &requests_[pending++]));
          break;
        case Code::irecv:
          check_mpi(MPI_Irecv(at(in.address), in.bytes, MPI_BYTE, in.peer, in.tag, comm_,
                              &requests_[pending++]));
          break;
        case Code::wait:
          check_mpi(MPI_Waitall(std::exchange(pending, 0), requests_.data(), MPI_STATUSES_IGNORE));
          break;
        case Code::wait_one:
          check_mpi(MPI_Wait(&requests_[count], MPI_STATUS_IGNORE));
          break;
        case Code::reduce:
          local_.reduce(at(to), at(left), at(right), count);
          break;
        case Code::copy:
          local_.copy(at(to), at(left), count);
          break;
      }
    }
  }

  std::vector<Instruction> program_;
  std::vector<Passage> passages_;
  std::vector<MPI_Request> requests_;
  Count scratch_bytes_;
  Local local_;
  MPI_Comm comm_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, Datatype datatype, Op op,
                                           const PeerGroup& group, Count part_bytes, Pace pace) {
  Compiler compiler(size_bytes(datatype), part_bytes);
  if (pace == Pace::lockstep) {
    for (const Step& step : schedule.steps) compiler.add(lower(step, schedule));
  } else {
    for (const auto& [lowered, events] : overlap(schedule)) {
      compiler.add_events(events);
      compiler.add(lowered, false);
    }
    if (!compiler.passages.empty()) compiler.passages.back().end = compiler.program.size();
  }
  compiler.address(group);
  return std::make_unique<Executor<OnHost>>(
      std::move(compiler), OnHost{reduce_kernel(datatype, op), size_bytes(datatype)}, group.comm());
}

std::unique_ptr<Prepared> prepare_named_schedule(const Call& call, const std::string& name,
                                                 const Placement& placement,
                                                 const PeerGroup& group) {
  const ChosenAlgorithm chosen = choose_algorithm(call.collective, name);
  if (const Refusal reason = chosen.refuses(call)) throw Unsupported(*reason);
  return prepare_schedule(
      chosen.build(call, placement, group.rank()), call.datatype, call.op, group,
      longest_message_bytes,
      name.find(overlap_executor) != std::string::npos ? Pace::overlapped : Pace::lockstep);
}

std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, const Call& call,
                                           const Communicator& comm, Device& device) {
  Compiler compiler(size_bytes(call.datatype), longest_message_bytes);
  for (const Step& step : schedule.steps) {
    compiler.add(separate_copies(lower(step, schedule), schedule));
  }
  return std::make_unique<Executor<OnDevice>>(
      std::move(compiler), OnDevice{device, call, layout_of(call.problem(), comm.rank()).output},
      comm.get());
}

}  // namespace collscope
