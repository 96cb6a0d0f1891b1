#include "mpi/executors/executor.hpp"

#include "executor/device_ops.hpp"
#include "mpi/substrate.hpp"
#include "schedule/registry.hpp"

namespace collscope {
namespace {

class MpiTransport : public Transport {
 public:
  MpiTransport(MPI_Comm comm, std::size_t messages)
      : comm_(comm), requests_(messages, MPI_REQUEST_NULL) {}

  void start_send(const TransportMessage& m, const std::byte* from) override {
    check_mpi(MPI_Isend(from, length(m), MPI_BYTE, m.peer, m.tag, comm_, &requests_[m.number]));
  }
  void start_receive(const TransportMessage& m, std::byte* to) override {
    check_mpi(MPI_Irecv(to, length(m), MPI_BYTE, m.peer, m.tag, comm_, &requests_[m.number]));
  }
  void wait(int first, int count) override {
    check_mpi(count == 1 ? MPI_Wait(&requests_[first], MPI_STATUS_IGNORE)
                         : MPI_Waitall(count, &requests_[first], MPI_STATUSES_IGNORE));
  }
  bool test(int first, int count) override {
    int is_done = 0;
    check_mpi(MPI_Testall(count, &requests_[first], &is_done, MPI_STATUSES_IGNORE));
    return is_done != 0;
  }

  void send(const TransportMessage& m, const std::byte* from) override {
    check_mpi(MPI_Send(from, length(m), MPI_BYTE, m.peer, m.tag, comm_));
  }
  void receive(const TransportMessage& m, std::byte* to) override {
    check_mpi(MPI_Recv(to, length(m), MPI_BYTE, m.peer, m.tag, comm_, MPI_STATUS_IGNORE));
  }
  void send_receive(const TransportMessage& out, const std::byte* from, const TransportMessage& in,
                    std::byte* to) override {
    check_mpi(MPI_Sendrecv(from, length(out), MPI_BYTE, out.peer, out.tag, to, length(in), MPI_BYTE,
                           in.peer, in.tag, comm_, MPI_STATUS_IGNORE));
  }

 protected:
  static int length(const TransportMessage& m) { return static_cast<int>(m.bytes); }

  MPI_Comm comm_;
  std::vector<MPI_Request> requests_;
};

// Requests start one by one, since MPI_Startall need not keep the order on which matching rests.
class PersistentMpiTransport final : public MpiTransport {
 public:
  using MpiTransport::MpiTransport;
  ~PersistentMpiTransport() override {
    for (MPI_Request& request : requests_) {
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
  }

  void bind(const TransportMessage& m, std::byte* data) override {
    MPI_Request* request = &requests_[m.number];
    check_mpi(m.is_send ? MPI_Send_init(data, length(m), MPI_BYTE, m.peer, m.tag, comm_, request)
                        : MPI_Recv_init(data, length(m), MPI_BYTE, m.peer, m.tag, comm_, request));
  }
  void start_send(const TransportMessage& m, const std::byte* /*from*/) override {
    check_mpi(MPI_Start(&requests_[m.number]));
  }
  void start_receive(const TransportMessage& m, std::byte* /*to*/) override {
    check_mpi(MPI_Start(&requests_[m.number]));
  }
};

std::unique_ptr<Prepared> execute_over_mpi(CompiledSchedule schedule, const PeerGroup& group,
                                           std::unique_ptr<LocalOps> local,
                                           Mode mode = Mode::blocking) {
  for (TransportMessage& message : schedule.messages) {
    const Envelope envelope = message.is_send ? group.to(message.peer) : group.from(message.peer);
    message.peer = envelope.rank;
    message.tag = envelope.tag;
  }
  const std::size_t messages = schedule.messages.size();
  return make_executor(std::move(schedule),
                       mode == Mode::persistent
                           ? std::make_unique<PersistentMpiTransport>(group.comm(), messages)
                           : std::make_unique<MpiTransport>(group.comm(), messages),
                       std::move(local));
}

}  // namespace

std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, Datatype datatype, Op op,
                                           const PeerGroup& group, Count part_bytes, Pace pace) {
  const CompileOptions options{.pace = pace, .max_message_bytes = part_bytes};
  return execute_over_mpi(compile_schedule(schedule, datatype, options), group,
                          make_host_ops(datatype, op));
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
  const CompileOptions options{.stream = StreamUse::local_ops,
                               .max_message_bytes = longest_message_bytes};
  return execute_over_mpi(compile_schedule(schedule, call.datatype, options), comm,
                          std::make_unique<DeviceOps>(device, call, comm.rank()));
}

std::unique_ptr<Prepared> prepare_resumable(const Schedule& schedule, const Call& call,
                                            MPI_Comm comm) {
  const CompileOptions options{.is_blocking = false, .max_message_bytes = longest_message_bytes};
  return execute_over_mpi(compile_schedule(schedule, call.datatype, options), comm,
                          make_host_ops(call.datatype, call.op), call.mode);
}

}  // namespace collscope
