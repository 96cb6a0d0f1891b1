#include "mpi/onesided/reducers.hpp"

#include "cpu/reduce_kernels.hpp"

namespace collscope::mpi {
namespace {

enum StreamTag { heading_tag = 20, piece_tag, sum_tag };

// Worker 0 sends it ahead of each call. Piece i goes to reducer i modulo their number.
struct Heading {
  /// Negative at the end of the launch.
  Count bytes = -1;
  Count piece_bytes = 1;
  Datatype datatype{};
  Op op{};

  Count pieces() const { return (bytes + piece_bytes - 1) / piece_bytes; }
  int length_of(Count piece) const {
    return static_cast<int>(std::min(piece_bytes, bytes - piece * piece_bytes));
  }
};

void announce(const Heading& heading, const Communicator& comm, int workers, Count reducers) {
  for (int i = 0; comm.rank() == 0 && i < reducers; ++i) {
    check_mpi(MPI_Send(&heading, sizeof heading, MPI_BYTE, workers + i, heading_tag, comm.get()));
  }
}

// A sum may land where its piece lay, so it is received once the piece has left; and in order,
// since all sums have one tag.
class Stream final : public SplitCall {
 public:
  Stream(const Heading& heading, const Communicator& comm, int workers, int window, bool in_place)
      : heading_(heading),
        comm_(comm),
        workers_(workers),
        in_place_(in_place),
        slots_(window, MPI_REQUEST_NULL) {}

  void start(const Buffers& buffers) override {
    buffers_ = buffers;
    sent_ = awaited_ = done_ = 0;
    announce(heading_, comm_, workers_,
             std::min<Count>(comm_.size() - workers_, heading_.pieces()));
    test();
  }

  void test() override {
    for (Count before = -1; before != sent_ + awaited_ + done_;) {
      before = sent_ + awaited_ + done_;
      for (; sent_ < std::min(heading_.pieces(), done_ + std::ssize(slots_)); ++sent_) {
        move(MPI_Isend, buffers_.start_of(in_place_ ? Buffer::output : Buffer::input), sent_,
             piece_tag);
      }
      for (; awaited_ < sent_ && has_ended(awaited_); ++awaited_)
        move(MPI_Irecv, buffers_.output, awaited_, sum_tag);
      while (done_ < awaited_ && has_ended(done_)) ++done_;
    }
  }

  void wait() override {
    while (done_ < heading_.pieces()) test();
  }

 private:
  MPI_Request* slot_of(Count piece) { return &slots_[piece % std::ssize(slots_)]; }

  template <class Start>
  void move(Start start_transfer, std::byte* vector, Count piece, int tag) {
    check_mpi(start_transfer(vector + piece * heading_.piece_bytes, heading_.length_of(piece),
                             MPI_BYTE,
                             workers_ + static_cast<int>(piece % (comm_.size() - workers_)), tag,
                             comm_.get(), slot_of(piece)));
  }

  bool has_ended(Count piece) {
    int is_done = 0;
    check_mpi(MPI_Test(slot_of(piece), &is_done, MPI_STATUS_IGNORE));
    return is_done != 0;
  }

  Heading heading_;
  const Communicator& comm_;
  int workers_;
  bool in_place_;
  std::vector<MPI_Request> slots_;
  Buffers buffers_;
  Count sent_ = 0;
  Count awaited_ = 0;
  Count done_ = 0;
};

std::vector<int> workers_first(const Division& division) {
  std::vector<int> ranks = division.computing;
  std::ranges::copy(division.helping(), std::back_inserter(ranks));
  return ranks;
}

}  // namespace

Reducers::Reducers(const Division& division)
    : comm_(division.everyone, workers_first(division)),
      workers_(static_cast<int>(division.computing.size())) {}

// Two slots take turns: one piece arrives while the last one's sum leaves.
void Reducers::serve() {
  std::array<std::vector<std::byte>, 2> slots;
  std::array<std::vector<MPI_Request>, 2> requests;
  requests.fill(std::vector<MPI_Request>(workers_, MPI_REQUEST_NULL));
  const auto finish = [&](std::size_t slot) {
    check_mpi(MPI_Waitall(workers_, requests.at(slot).data(), MPI_STATUSES_IGNORE));
  };
  for (Heading heading;;) {
    check_mpi(MPI_Recv(&heading, sizeof heading, MPI_BYTE, 0, heading_tag, comm_.get(),
                       MPI_STATUS_IGNORE));
    if (heading.bytes < 0) return;
    const cpu::ReduceKernel kernel = cpu::reduce_kernel(heading.datatype, heading.op);
    std::size_t slot = 0;
    for (Count piece = comm_.rank() - workers_; piece < heading.pieces();
         piece += comm_.size() - workers_, slot = 1 - slot) {
      const int bytes = heading.length_of(piece);
      finish(slot);
      slots.at(slot).resize(std::max<std::size_t>(slots.at(slot).size(), Count{workers_} * bytes));
      std::byte* sum = slots.at(slot).data();
      for (int i = 0; i < workers_; ++i) {
        check_mpi(MPI_Irecv(sum + Count{i} * bytes, bytes, MPI_BYTE, i, piece_tag, comm_.get(),
                            &requests.at(slot)[i]));
      }
      finish(slot);
      for (int i = 1; i < workers_; ++i)
        kernel(sum, sum, sum + Count{i} * bytes, bytes / size_bytes(heading.datatype));
      for (int i = 0; i < workers_; ++i)
        check_mpi(MPI_Isend(sum, bytes, MPI_BYTE, i, sum_tag, comm_.get(), &requests.at(slot)[i]));
    }
    finish(0);
    finish(1);
  }
}

void Reducers::release() {
  announce({}, comm_, workers_, comm_.size() - workers_);
}

std::unique_ptr<Prepared> Reducers::prepare(const Call& call, Count piece_bytes, int window) const {
  const Count element_bytes = size_bytes(call.datatype);
  return std::make_unique<Stream>(
      Heading{call.bytes(), piece_bytes / element_bytes * element_bytes, call.datatype, call.op},
      comm_, workers_, window, call.in_place);
}

}  // namespace collscope::mpi
