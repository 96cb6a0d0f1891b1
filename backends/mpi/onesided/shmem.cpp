// Open MPI's OpenSHMEM, which is loaded only for the launches that use it. Those leave MPI's start
// and end to it.
#include <dlfcn.h>

#include <climits>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "mpi/onesided/fabric.hpp"
#include "mpi/onesided/offloads.hpp"
#include "support/files.hpp"
#include "support/shared_library.hpp"

namespace collscope::mpi {
namespace {

fs::path shmem_library() {
  Dl_info mpi{};
  dladdr(dlsym(RTLD_DEFAULT, "ompi_mpi_init"), &mpi);
  return mpi.dli_fname == nullptr ? fs::path()
                                  : fs::path(mpi.dli_fname).parent_path() / "liboshmem.so.40";
}

template <class Function>
Function* shmem(const std::string& name) {
  return reinterpret_cast<Function*>(support::find_symbol(shmem_library(), "shmem_" + name));
}

bool is_shmem_launch() {
  return host::environment_variable(shmem_variable) && has_shmem();
}

class ShmemAccess final : public Access {
 public:
  explicit ShmemAccess(const Call& call)
      : element_bytes_(size_bytes(call.datatype)), stride_(call.stride) {}

  void bind(std::byte* exposed) override { exposed_ = exposed; }
  void put(const std::byte* from, int rank, Count count) override {
    stride_ > 1 ? put_strided_(exposed_, from, stride_, stride_, count, rank)
                : put_(exposed_, from, count * element_bytes_, rank);
  }
  void get(std::byte* to, int rank, Count first, Count count) override {
    stride_ > 1 ? get_strided_(to, exposed_, stride_, stride_, count, rank)
                : get_(to, exposed_ + first * element_bytes_, count * element_bytes_, rank);
  }
  void complete() override { quiet_(); }

 private:
  using Move = void(void*, const void*, std::size_t, int);
  using MoveStrided = void(void*, const void*, std::ptrdiff_t, std::ptrdiff_t, std::size_t, int);

  Count element_bytes_;
  int stride_;
  std::byte* exposed_ = nullptr;
  Move* put_ = shmem<Move>("putmem_nbi");
  Move* get_ = shmem<Move>("getmem_nbi");
  MoveStrided* put_strided_ = shmem<MoveStrided>(fmt::format("iput{}", 8 * element_bytes_));
  MoveStrided* get_strided_ = shmem<MoveStrided>(fmt::format("iget{}", 8 * element_bytes_));
  void (*quiet_)() = shmem<void()>("quiet");
};

// Calls that follow each other must not share a pSync array, so they take two in turn.
class ShmemCollective final : public Prepared {
 public:
  static constexpr std::ptrdiff_t sync_words = 256;
  using Invoke = std::function<void(const Buffers&, long* sync)>;

  ShmemCollective(Invoke invoke, Count scratch_bytes, long* sync)
      : invoke_(std::move(invoke)), scratch_bytes_(scratch_bytes), sync_(sync) {}
  Count scratch_bytes() const override { return scratch_bytes_; }
  void run(const Buffers& buffers) override {
    invoke_(buffers, sync_ + (++calls_ % 2) * sync_words);
  }

 private:
  Invoke invoke_;
  Count scratch_bytes_;
  long* sync_;
  Count calls_ = 0;
};

ShmemCollective::Invoke shmem_reduction(const Call& call) {
  using enum Datatype;
  const std::map<Datatype, const char*> types{
      {int16, "short"},          {int32, "int"},     {int64, "longlong"},
      {c_short, "short"},        {c_int, "int"},     {c_long, "long"},
      {c_long_long, "longlong"}, {float32, "float"}, {float64, "double"}};
  if (!types.contains(call.datatype) || call.op == Op::avg || call.count > INT_MAX) {
    throw Unsupported(
        "OpenSHMEM reduces up to 2^31 signed integers, floats or doubles, and has no avg");
  }
  const std::string_view op = name_of(call.op).substr(call.op >= Op::band ? 1 : 0);
  auto* reduce = shmem<void(void*, const void*, int, int, int, int, void*, long*)>(
      fmt::format("{}_{}_to_all", types.at(call.datatype), op));
  return [=](const Buffers& b, long* sync) {
    reduce(b.output, call.in_place ? b.output : b.input, static_cast<int>(call.count), 0, 0,
           call.ranks, b.scratch, sync);
  };
}

ShmemCollective::Invoke shmem_movement(const Call& call) {
  if (call.collective == Collective::barrier)
    return [barrier = shmem<void()>("barrier_all")](const Buffers&, long*) { barrier(); };
  if (call.in_place || call.stride > 1 || call.block_bytes() % 4 != 0)
    throw Unsupported("OpenSHMEM moves whole words of 4 bytes, and not in place");
  const auto words = static_cast<std::size_t>(call.block_bytes() / 4);
  if (call.collective == Collective::bcast) {
    auto* bcast =
        shmem<void(void*, const void*, std::size_t, int, int, int, int, long*)>("broadcast32");
    return [=](const Buffers& b, long* sync) {
      bcast(b.output, b.input, words, call.root, 0, 0, call.ranks, sync);
    };
  }
  auto* exchange = shmem<void(void*, const void*, std::size_t, int, int, int, long*)>(
      call.collective == Collective::alltoall ? "alltoall32" : "fcollect32");
  return [=](const Buffers& b, long* sync) {
    exchange(b.output, b.input, words, 0, 0, call.ranks, sync);
  };
}

class ShmemFabric final : public Fabric {
 public:
  explicit ShmemFabric(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {}

  // Every rank must ask for as much.
  std::byte* allocate(Count bytes) override {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX,
                            channel_->communicator().get()));
    void* memory = shmem<void*(std::size_t, std::size_t)>("align")(4096, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<std::byte*>(memory);
  }
  void release(std::byte* memory, Count /*bytes*/) noexcept override { free_(memory); }

  std::unique_ptr<Access> access(const Call& call, bool /*with_fences*/) override {
    return std::make_unique<ShmemAccess>(call);
  }

  std::unique_ptr<Prepared> collective(const Call& call, const Schedule* /*schedule*/) override {
    constexpr long idle_sync_value = -1;  // SHMEM_SYNC_VALUE
    if (sync_ == nullptr) {
      sync_ = reinterpret_cast<long*>(allocate(2 * ShmemCollective::sync_words * sizeof(long)));
      std::fill_n(sync_, 2 * ShmemCollective::sync_words, idle_sync_value);
    }
    return reduces(call.collective)
               ? std::make_unique<ShmemCollective>(shmem_reduction(call), call.bytes() / 2 + 4096,
                                                   sync_)
               : std::make_unique<ShmemCollective>(shmem_movement(call), 0, sync_);
  }

 private:
  std::shared_ptr<Channel> channel_;
  long* sync_ = nullptr;
  void (*free_)(void*) = shmem<void(void*)>("free");
};

}  // namespace

bool has_shmem() {
  return fs::exists(shmem_library());
}

bool start_shmem() {
  if (!is_shmem_launch()) return false;
  dlopen(shmem_library().c_str(), RTLD_NOW | RTLD_GLOBAL);  // its components look for it there
  shmem<void()>("init")();
  return true;
}

void end_shmem() {
  if (is_shmem_launch()) shmem<void()>("finalize")();
}

std::unique_ptr<Fabric> make_shmem_fabric(std::shared_ptr<Channel> channel) {
  if (!is_shmem_launch()) {
    throw Unsupported(
        fmt::format("it needs a launch of its own with {}=1; use `collscope run`", shmem_variable));
  }
  return std::make_unique<ShmemFabric>(std::move(channel));
}

}  // namespace collscope::mpi
