// The executor's messages as MPI point-to-point calls.
#include <algorithm>

#include "mpi/bootstrap/peer_group.hpp"

namespace collscope::mpi {
namespace {

class MpiTransport : public executor::Transport {
 public:
  MpiTransport(MPI_Comm comm, std::size_t messages)
      : comm_(comm), requests_(messages, MPI_REQUEST_NULL) {}

  void start_send(const executor::TransportMessage& m, const std::byte* from) override {
    check_mpi(MPI_Isend(from, length(m), MPI_BYTE, m.peer, m.tag, comm_, &requests_[m.number]));
  }
  void start_receive(const executor::TransportMessage& m, std::byte* to) override {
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

  void send(const executor::TransportMessage& m, const std::byte* from) override {
    check_mpi(MPI_Send(from, length(m), MPI_BYTE, m.peer, m.tag, comm_));
  }
  void receive(const executor::TransportMessage& m, std::byte* to) override {
    check_mpi(MPI_Recv(to, length(m), MPI_BYTE, m.peer, m.tag, comm_, MPI_STATUS_IGNORE));
  }
  void send_receive(const executor::TransportMessage& out, const std::byte* from,
                    const executor::TransportMessage& in, std::byte* to) override {
    check_mpi(MPI_Sendrecv(from, length(out), MPI_BYTE, out.peer, out.tag, to, length(in), MPI_BYTE,
                           in.peer, in.tag, comm_, MPI_STATUS_IGNORE));
  }

 protected:
  static int length(const executor::TransportMessage& m) { return static_cast<int>(m.bytes); }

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

  void bind(const executor::TransportMessage& m, std::byte* data) override {
    MPI_Request* request = &requests_[m.number];
    check_mpi(m.is_send ? MPI_Send_init(data, length(m), MPI_BYTE, m.peer, m.tag, comm_, request)
                        : MPI_Recv_init(data, length(m), MPI_BYTE, m.peer, m.tag, comm_, request));
  }
  void start_send(const executor::TransportMessage& m, const std::byte* /*from*/) override {
    check_mpi(MPI_Start(&requests_[m.number]));
  }
  void start_receive(const executor::TransportMessage& m, std::byte* /*to*/) override {
    check_mpi(MPI_Start(&requests_[m.number]));
  }
};

}  // namespace

std::unique_ptr<executor::Transport> PeerGroup::transport(
    std::span<executor::TransportMessage> messages, Mode mode) const {
  for (executor::TransportMessage& message : messages) {
    const Envelope envelope = message.is_send ? to(message.peer) : from(message.peer);
    message.peer = envelope.rank;
    message.tag = envelope.tag;
#ifdef SMPI_H
    // With an eager protocol, SMPI 3.32 can deadlock on a short and a long message of one tag. Both
    // ends know a message's length, and none above 64 KiB is eager.
    message.tag += 16 * static_cast<int>(std::min<Count>(message.bytes, 64 << 10));
#endif
  }
  return mode == Mode::persistent ? std::make_unique<PersistentMpiTransport>(comm_, messages.size())
                                  : std::make_unique<MpiTransport>(comm_, messages.size());
}

}  // namespace collscope::mpi
