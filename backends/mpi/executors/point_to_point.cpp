#include "mpi/executors/point_to_point.hpp"

#include <climits>

#include <fmt/format.h>

#include "model/method.hpp"

namespace collscope::mpi {
namespace {

class MessageCall : public Prepared {
 public:
  MessageCall(const Call& call, const Communicator& on)
      : comm(on.get()),
        rank(on.rank()),
        ranks(call.ranks),
        count(static_cast<int>(call.count)),
        type(call.datatype, call.stride) {}

 protected:
  static constexpr int tag = 0;

  bool is_an_end() const { return rank == 0 || rank == ranks - 1; }
  int other_end() const { return ranks - 1 - rank; }

  MPI_Comm comm;
  int rank;
  int ranks;
  int count;
  ElementType type;
};

// A call is one way, so a round trip counts as two.
class PingPong final : public MessageCall {
 public:
  using MessageCall::MessageCall;
  bool is_timed() const override { return rank == 0; }
  void run(const Buffers& buffers) override { run_batch(buffers, 2); }

  void run_batch(const Buffers& buffers, int calls) override {
    const int peer = other_end();
    for (int call = 0; call < calls && is_an_end(); call += 2) {
      if (rank == 0) check_mpi(MPI_Send(buffers.input, count, type.get(), peer, tag, comm));
      check_mpi(MPI_Recv(buffers.output, count, type.get(), peer, tag, comm, MPI_STATUS_IGNORE));
      if (rank != 0) check_mpi(MPI_Send(buffers.input, count, type.get(), peer, tag, comm));
    }
  }
};

// As in osu_bw and IMB's Uniband, all messages of a window have the same buffers, and the sender's
// time ends with the receiver's answer.
class MessageStream final : public MessageCall {
 public:
  MessageStream(const Call& call, const Communicator& on)
      : MessageCall(call, on), requests_(Method{}.calls_per_sample(call)) {}
  bool is_timed() const override { return rank == 0; }
  void run(const Buffers& buffers) override { run_batch(buffers, 1); }

  void run_batch(const Buffers& buffers, int calls) override {
    if (!is_an_end()) return;
    const int peer = other_end();
    for (int call = 0; call < calls; ++call) {
      MPI_Request* request = &requests_.at(call);
      check_mpi(rank == 0 ? MPI_Isend(buffers.input, count, type.get(), peer, tag, comm, request)
                          : MPI_Irecv(buffers.output, count, type.get(), peer, tag, comm, request));
    }
    check_mpi(MPI_Waitall(calls, requests_.data(), MPI_STATUSES_IGNORE));
    check_mpi(rank == 0 ? MPI_Recv(nullptr, 0, MPI_BYTE, peer, tag, comm, MPI_STATUS_IGNORE)
                        : MPI_Send(nullptr, 0, MPI_BYTE, peer, tag, comm));
  }

 private:
  std::vector<MPI_Request> requests_;
};

class RingExchange final : public MessageCall {
 public:
  using MessageCall::MessageCall;
  void run(const Buffers& buffers) override {
    check_mpi(MPI_Sendrecv(buffers.input, count, type.get(), next_, tag, buffers.output, count,
                           type.get(), previous_, tag, comm, MPI_STATUS_IGNORE));
  }

 private:
  int next_ = (rank + 1) % ranks;
  int previous_ = (rank + ranks - 1) % ranks;
};

class PointToPoint final : public OnChannel {
 public:
  using OnChannel::OnChannel;

  Refusal refuses(const Call& call) const override {
    if (call.count <= INT_MAX) return std::nullopt;
    return fmt::format("{} elements do not fit MPI's int count; use a wider datatype", call.count);
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    if (call.collective == Collective::pingpong)
      return std::make_unique<PingPong>(call, communicator());
    if (call.collective == Collective::stream)
      return std::make_unique<MessageStream>(call, communicator());
    return std::make_unique<RingExchange>(call, communicator());
  }

  bool runs_as_named() const override { return true; }
};

}  // namespace

std::unique_ptr<Implementation> make_point_to_point(std::shared_ptr<Channel> channel) {
  return std::make_unique<PointToPoint>(std::move(channel));
}

}  // namespace collscope::mpi
