// MPI's one-sided calls, on windows that the library allocates.
#include <climits>
#include <cstring>

#include "mpi/bootstrap/handles.hpp"
#include "mpi/onesided/fabric.hpp"
#include "offload/host.hpp"

namespace collscope::mpi {
namespace {

// The same buffer lies equally far into every rank's window.
struct Exposure {
  MPI_Win window = MPI_WIN_NULL;
  MPI_Aint offset = 0;
};

class WindowFabric final : public Fabric {
 public:
  explicit WindowFabric(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {}
  ~WindowFabric() override {
    if (counters_ != MPI_WIN_NULL) MPI_Win_free(&counters_);
  }
  WindowFabric(const WindowFabric&) = delete;
  WindowFabric& operator=(const WindowFabric&) = delete;

  // Some releases of MPICH misplace the parts of a window unless each is a multiple of 16 bytes.
  std::byte* allocate(Count bytes) override {
    std::byte* start = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    if (MPI_Win_allocate((bytes + 4095) / 4096 * 4096, 1, MPI_INFO_NULL, comm(), &start, &window) !=
        MPI_SUCCESS)
      throw std::bad_alloc();
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    return windows_.emplace_back(start, window).first;
  }

  void release(std::byte* memory, Count /*bytes*/) noexcept override {
    const auto found = std::ranges::find(windows_, memory, &decltype(windows_)::value_type::first);
    MPI_Win_free(&found->second);
    windows_.erase(found);
  }

  std::unique_ptr<Access> access(const Call& call, bool with_fences) override;
  std::unique_ptr<Prepared> collective(const Call& call, const Schedule* schedule) override;

  void enter(bool with_fences) override {
    for (const auto& [start, window] : windows_)
      check_mpi(with_fences ? MPI_Win_fence(0, window) : MPI_Win_lock_all(0, window));
    if (!with_fences) check_mpi(MPI_Win_lock_all(0, counters_));
  }

  void leave(bool with_fences) noexcept override {
    for (const auto& [start, window] : windows_)
      with_fences ? MPI_Win_fence(MPI_MODE_NOSUCCEED, window) : MPI_Win_unlock_all(window);
    if (!with_fences) MPI_Win_unlock_all(counters_);
  }

  MPI_Comm comm() const { return channel_->communicator().get(); }
  MPI_Win counters() const { return counters_; }
  offload::ChainRun& chains() { return chains_.value(); }

  Exposure exposure_of(const std::byte* buffer) const {
    const std::pair<std::byte*, MPI_Win>* nearest = nullptr;
    for (const auto& it : windows_) {
      if (it.first <= buffer && (nearest == nullptr || it.first > nearest->first)) nearest = &it;
    }
    if (nearest == nullptr) throw std::logic_error("the buffer is in no window");
    return {nearest->second, buffer - nearest->first};
  }

 private:
  // The first window also shows whether the library can make any between these ranks.
  void open(const Call& call) {
    if (call.bytes() > INT_MAX) throw Unsupported("MPI's one-sided calls take at most 2 GiB");
    if (counters_ != MPI_WIN_NULL) return;
    const MPI_Aint bytes = 16 * (MPI_Aint{call.ranks} + 1);
    void* start = nullptr;
    if (MPI_Win_allocate(bytes, sizeof(std::uint64_t), MPI_INFO_NULL, comm(), &start, &counters_) !=
        MPI_SUCCESS) {
      counters_ = MPI_WIN_NULL;
      throw Unsupported(
          "the library cannot make a window between these ranks; for Open MPI 4 over TCP, add "
          "--settings OMPI_MCA_osc=pt2pt");
    }
    std::memset(start, 0, bytes);
    MPI_Win_set_errhandler(counters_, MPI_ERRORS_RETURN);
    chains_.emplace(call.ranks);
  }

  std::shared_ptr<Channel> channel_;
  // In the order of their making, which is the same on all ranks.
  std::vector<std::pair<std::byte*, MPI_Win>> windows_;
  MPI_Win counters_ = MPI_WIN_NULL;
  std::optional<offload::ChainRun> chains_;
};

class WindowAccess final : public Access {
 public:
  WindowAccess(WindowFabric& fabric, const Call& call, bool with_fences)
      : fabric_(fabric),
        type_(call.datatype, call.stride),
        element_bytes_(size_bytes(call.datatype)),
        op_(mpi_op(call.op)),
        with_fences_(with_fences) {}

  void bind(std::byte* exposed) override { remote_ = fabric_.exposure_of(exposed); }

  void put(const std::byte* from, int rank, Count count) override {
    const int n = static_cast<int>(count);
    check_mpi(
        MPI_Put(from, n, type_.get(), reach(rank), remote_.offset, n, type_.get(), remote_.window));
  }
  void get(std::byte* to, int rank, Count first, Count count) override {
    const int n = static_cast<int>(count);
    check_mpi(MPI_Get(to, n, type_.get(), reach(rank), remote_.offset + first * element_bytes_, n,
                      type_.get(), remote_.window));
  }
  void accumulate(const std::byte* from, int rank, Count count) override {
    const int n = static_cast<int>(count);
    check_mpi(MPI_Accumulate(from, n, type_.get(), reach(rank), remote_.offset, n, type_.get(), op_,
                             remote_.window));
  }
  void make_progress() override { poll_library(fabric_.comm()); }

  void complete() override {
    const int target = std::exchange(target_, nobody);
    if (with_fences_) return check_mpi(MPI_Win_fence(0, remote_.window));
    if (target != nobody)
      check_mpi(target == several ? MPI_Win_flush_all(remote_.window)
                                  : MPI_Win_flush(target, remote_.window));
  }

 private:
  static constexpr int nobody = -1;
  static constexpr int several = -2;

  int reach(int rank) {
    target_ = target_ == nobody || target_ == rank ? rank : several;
    return rank;
  }

  WindowFabric& fabric_;
  ElementType type_;
  Count element_bytes_;
  MPI_Op op_;
  bool with_fences_;
  Exposure remote_;
  int target_ = nobody;
};

// A chain's addresses have the buffer in their top byte.
class WindowChain final : public SplitCall {
 public:
  WindowChain(WindowFabric& fabric, const Schedule& schedule, const Call& call, int rank)
      : fabric_(fabric), rank_(rank), source_(schedule, call, rank) {}

  Count scratch_bytes() const override { return source_.scratch_bytes(); }

  void bind(const Buffers& buffers) override {
    buffers_ = buffers;
    for (const Buffer it : {Buffer::input, Buffer::output, Buffer::scratch}) {
      exposures_.at(static_cast<std::size_t>(it)) = fabric_.exposure_of(buffers.start_of(it));
    }
    chain_ = source_.link([](Buffer it) { return static_cast<std::uint64_t>(it) << buffer_shift; },
                          [&](const offload::Landings& own, offload::Landings& theirs) {
                            swap_landings(fabric_.comm(), own, theirs);
                          });
  }

  void start(const Buffers& /*buffers*/) override {
    fabric_.chains().start(chain_);
    advance();
  }
  void test() override {
    poll_library(fabric_.comm());
    advance();
  }
  void wait() override {
    constexpr unsigned weight_of_a_poll = 8;
    for (unsigned idle = 0; !fabric_.chains().is_done(); offload::pause_after(idle)) {
      idle = advance() ? 0 : idle + weight_of_a_poll;
      if (idle > 0) poll_library(fabric_.comm());
    }
  }

 private:
  static constexpr unsigned buffer_shift = 56;
  static MPI_Aint offset_in(std::uint64_t address) {
    return static_cast<MPI_Aint>(address % (1ULL << buffer_shift));
  }
  std::byte* at(std::uint64_t address) const {
    return buffers_.start_of(static_cast<Buffer>(address >> buffer_shift)) + offset_in(address);
  }

  bool advance() {
    return fabric_.chains().advance([&](std::uint32_t counter) { return read(counter); },
                                    [&](const offload::Link& link) { return fire(link); });
  }

  std::uint64_t read(std::uint32_t counter) const {
    const std::uint64_t unused = 0;
    std::uint64_t value = 0;
    check_mpi(MPI_Fetch_and_op(&unused, &value, MPI_UINT64_T, rank_, counter, MPI_NO_OP,
                               fabric_.counters()));
    check_mpi(MPI_Win_flush(rank_, fabric_.counters()));
    return value;
  }

  bool fire(const offload::Link& link) const {
    const Exposure& target = exposures_.at(link.to >> buffer_shift);
    if (link.kind == COLLSCOPE_OP_PUT) {
      const int bytes = static_cast<int>(link.bytes);
      check_mpi(MPI_Put(at(link.from), bytes, MPI_BYTE, link.rank,
                        target.offset + offset_in(link.to), bytes, MPI_BYTE, target.window));
      check_mpi(MPI_Win_flush(link.rank, target.window));
    }
    if (link.kind == COLLSCOPE_OP_AWAIT) check_mpi(MPI_Win_sync(target.window));
    if (link.remote_counter != 0) {
      const std::uint64_t one = 1;
      check_mpi(MPI_Accumulate(&one, 1, MPI_UINT64_T, link.rank, link.remote_counter, 1,
                               MPI_UINT64_T, MPI_SUM, fabric_.counters()));
      check_mpi(MPI_Win_flush(link.rank, fabric_.counters()));
    }
    offload::do_local_work(link, [this](std::uint64_t address) { return at(address); });
    return true;
  }

  WindowFabric& fabric_;
  int rank_;
  offload::ScheduleChain source_;
  std::vector<offload::Link> chain_;
  Buffers buffers_;
  std::array<Exposure, 3> exposures_;
};

std::unique_ptr<Access> WindowFabric::access(const Call& call, bool with_fences) {
  if (const Refusal lack = refuse_reduction(call)) throw Unsupported(*lack);
  open(call);
  return std::make_unique<WindowAccess>(*this, call, with_fences);
}

std::unique_ptr<Prepared> WindowFabric::collective(const Call& call, const Schedule* schedule) {
  open(call);
  return std::make_unique<WindowChain>(*this, *schedule, call, channel_->communicator().rank());
}

}  // namespace

std::unique_ptr<Fabric> make_window_fabric(std::shared_ptr<Channel> channel) {
  return std::make_unique<WindowFabric>(std::move(channel));
}

}  // namespace collscope::mpi
