#include "mpi/executors/native_call.hpp"

#include <dlfcn.h>

#include <climits>

#include <fmt/format.h>

#include "model/per_collective.hpp"
#include "mpi/bootstrap/handles.hpp"

namespace collscope::mpi {
namespace {

template <class Function>
void* erased(Function* function) {
  return reinterpret_cast<void*>(function);
}

// The barrier has no count, and so no second form.
// clang-format off
#define COLLSCOPE_FUNCTIONS(SUFFIX) { \
    {Collective::allreduce, erased(MPI_Allreduce##SUFFIX)}, \
    {Collective::allgather, erased(MPI_Allgather##SUFFIX)}, \
    {Collective::alltoall, erased(MPI_Alltoall##SUFFIX)}, \
    {Collective::bcast, erased(MPI_Bcast##SUFFIX)}, \
    {Collective::gather, erased(MPI_Gather##SUFFIX)}, \
    {Collective::reduce, erased(MPI_Reduce##SUFFIX)}, \
    {Collective::reduce_scatter, erased(MPI_Reduce_scatter##SUFFIX)}, \
    {Collective::scatter, erased(MPI_Scatter##SUFFIX)}, \
    {Collective::barrier, erased(MPI_Barrier)}, \
    {Collective::scan, erased(MPI_Scan##SUFFIX)}, \
    {Collective::exscan, erased(MPI_Exscan##SUFFIX)}, \
    {Collective::reduce_scatter_block, erased(MPI_Reduce_scatter_block##SUFFIX)}, \
    {Collective::allgatherv, erased(MPI_Allgatherv##SUFFIX)}, \
    {Collective::alltoallv, erased(MPI_Alltoallv##SUFFIX)}, \
    {Collective::gatherv, erased(MPI_Gatherv##SUFFIX)}, \
    {Collective::scatterv, erased(MPI_Scatterv##SUFFIX)}}
// clang-format on

// Returns null before MPI 4.
void* large_count_function([[maybe_unused]] Collective collective) {
#if MPI_VERSION >= 4
  return look_up<void*>(collective, COLLSCOPE_FUNCTIONS(_c));
#else
  return nullptr;
#endif
}

// Returns null where the library lacks it. Open MPI 4 has persistent collectives as an extension.
void* library_function(const Call& call) {
  if (call.mode == Mode::blocking) return look_up<void*>(call.collective, COLLSCOPE_FUNCTIONS());
  const std::string name = mpi_function_name(call.collective, call.mode);
  void* extension = dlsym(RTLD_DEFAULT, ("MPIX_" + name).c_str());
  return extension != nullptr ? extension : dlsym(RTLD_DEFAULT, ("MPI_" + name).c_str());
}

Count count_argument(const Call& call) {
  return has_equal_blocks(call.collective) ? call.count / call.ranks : call.count;
}

// Returns the largest of the counts and displacements that any rank passes.
Count largest_argument(const Call& call) {
  const bool is_lopsided =
      call.collective == Collective::alltoallv && call.pattern.kind == CountPattern::Kind::skewed;
  return is_lopsided ? call.block_bytes() / size_bytes(call.datatype) * call.ranks
                     : count_argument(call);
}

// Each collective gets a class of its own, so that a call decides nothing at run time.
template <class Invoke>
class NativeCall final : public Prepared {
 public:
  NativeCall(Invoke invoke, std::unique_ptr<const ElementType> type)
      : invoke_(std::move(invoke)), type_(std::move(type)) {}
  void run(const Buffers& buffers) override { check_mpi(invoke_(buffers)); }

 private:
  Invoke invoke_;
  std::unique_ptr<const ElementType> type_;
};

// `invoke` starts a nonblocking call, or sets a persistent one up.
class NativeSplitCall final : public SplitCall {
 public:
  NativeSplitCall(std::function<int(const Buffers&)> invoke,
                  std::unique_ptr<const ElementType> type, std::unique_ptr<MPI_Request> request,
                  Mode mode)
      : invoke_(std::move(invoke)),
        type_(std::move(type)),
        request_(std::move(request)),
        is_persistent_(mode == Mode::persistent) {}
  ~NativeSplitCall() override {
    if (is_persistent_ && *request_ != MPI_REQUEST_NULL) MPI_Request_free(request_.get());
  }
  NativeSplitCall(const NativeSplitCall&) = delete;
  NativeSplitCall& operator=(const NativeSplitCall&) = delete;

  void bind(const Buffers& buffers) override { check_mpi(invoke_(buffers)); }
  void start(const Buffers& buffers) override {
    check_mpi(is_persistent_ ? MPI_Start(request_.get()) : invoke_(buffers));
  }
  void test() override {
    int is_done = 0;
    check_mpi(MPI_Test(request_.get(), &is_done, MPI_STATUS_IGNORE));
  }
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): `invoke` made the request
  void wait() override { check_mpi(MPI_Wait(request_.get(), MPI_STATUS_IGNORE)); }

 private:
  std::function<int(const Buffers&)> invoke_;
  std::unique_ptr<const ElementType> type_;
  std::unique_ptr<MPI_Request> request_;
  bool is_persistent_;
};

// Binds a call's arguments, with counts of type N and displacements of type D. Counts and types
// are real even where MPI ignores them: Open MPI's rules read them anyway.
template <class N, class D>
class Binder {
 public:
  Binder(void* function, const Call& call, const Communicator& comm)
      : call_(call),
        rank_(comm.rank()),
        type_(std::make_unique<const ElementType>(call.datatype, call.stride)),
        fixed_{function,
               comm.get(),
               type_->get(),
               mpi_op(call.op),
               static_cast<N>(count_argument(call)),
               call.root,
               rank_ == call.root,
               call.in_place && (rank_ == call.root || !has_root(call.collective)),
               call.mode,
               request_.get()} {}

  std::unique_ptr<Prepared> bind() {
    return has_block_counts(call_.collective) ? bind_with_counts() : bind_regular();
  }

 private:
  struct Fixed {
    void* function;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op op;
    N count;
    int root;
    bool is_root;
    bool in_place;
    Mode mode;
    MPI_Request* request;

    const void* in(const Buffers& b) const { return in_place ? MPI_IN_PLACE : b.input; }
    void* scattered(const Buffers& b) const { return in_place ? MPI_IN_PLACE : b.output; }
    // The function's type follows from the arguments, each of which has MPI's own.
    template <class... Arguments>
    int operator()(Arguments... arguments) const {
      if (mode == Mode::blocking) [[likely]]
        return with(arguments..., comm);
      return mode == Mode::nonblocking ? with(arguments..., comm, request)
                                       : with(arguments..., comm, MPI_INFO_NULL, request);
    }
    template <class... Arguments>
    int with(Arguments... arguments) const {
      return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
    }
  };

  struct Vector {
    std::vector<N> counts;
    std::vector<D> offsets;
  };

  static void* out(const Buffers& b) { return b.output; }
  static const void* source(const Buffers& b) { return b.input; }

  template <class Invoke>
  std::unique_ptr<Prepared> prepared(Invoke invoke) {
    if (call_.mode != Mode::blocking)
      return std::make_unique<NativeSplitCall>(std::move(invoke), std::move(type_),
                                               std::move(request_), call_.mode);
    return std::make_unique<NativeCall<Invoke>>(std::move(invoke), std::move(type_));
  }

  // Lays out consecutive blocks, of the lengths that `length_of` gives for each peer.
  template <class Length>
  Vector packed(Length length_of) const {
    Vector v;
    Count offset = 0;
    for (int peer = 0; peer < call_.ranks; offset += v.counts.back(), ++peer) {
      v.counts.push_back(static_cast<N>(length_of(peer)));
      v.offsets.push_back(static_cast<D>(offset));
    }
    return v;
  }

  std::unique_ptr<Prepared> bind_regular() {
    const Fixed f = fixed_;
    switch (call_.collective) {
      case Collective::allgather:
      case Collective::alltoall:
        return prepared(
            [f](const Buffers& b) { return f(f.in(b), f.count, f.type, out(b), f.count, f.type); });
      case Collective::bcast:
        return prepared([f](const Buffers& b) {
          return f(f.is_root ? const_cast<void*>(source(b)) : out(b), f.count, f.type, f.root);
        });
      case Collective::gather:
        return prepared([f](const Buffers& b) {
          return f(f.in(b), f.count, f.type, out(b), f.count, f.type, f.root);
        });
      case Collective::reduce:
        return prepared(
            [f](const Buffers& b) { return f(f.in(b), out(b), f.count, f.type, f.op, f.root); });
      case Collective::scatter:
        return prepared([f](const Buffers& b) {
          return f(source(b), f.count, f.type, f.scattered(b), f.count, f.type, f.root);
        });
      case Collective::barrier:
        return prepared([f](const Buffers&) { return f(); });
      default:  // allreduce, the scans and reduce_scatter_block
        return prepared(
            [f](const Buffers& b) { return f(f.in(b), out(b), f.count, f.type, f.op); });
    }
  }

  std::unique_ptr<Prepared> bind_with_counts() {
    const Fixed f = fixed_;
    const Problem problem = call_.problem();
    const Blocks blocks = problem.blocks({Buffer::input, 0, call_.count});
    const Vector v = packed([&](int peer) { return blocks[peer].count; });
    const N own = v.counts[rank_];
    switch (call_.collective) {
      case Collective::reduce_scatter:
        return prepared(
            [f, v](const Buffers& b) { return f(f.in(b), out(b), v.counts.data(), f.type, f.op); });
      case Collective::allgatherv:
        return prepared([f, v, own](const Buffers& b) {
          return f(f.in(b), own, f.type, out(b), v.counts.data(), v.offsets.data(), f.type);
        });
      case Collective::gatherv:
        return prepared([f, v, own](const Buffers& b) {
          return f(f.in(b), own, f.type, out(b), v.counts.data(), v.offsets.data(), f.type, f.root);
        });
      case Collective::scatterv:
        return prepared([f, v, own](const Buffers& b) {
          return f(source(b), v.counts.data(), v.offsets.data(), f.type, f.scattered(b), own,
                   f.type, f.root);
        });
      default:
        break;
    }
    const Vector to = packed([&](int r) { return block_sent(problem, blocks, rank_, r).count; });
    const Vector from = packed([&](int r) { return block_sent(problem, blocks, r, rank_).count; });
    return prepared([f, to, from](const Buffers& b) {
      return f(f.in(b), to.counts.data(), to.offsets.data(), f.type, out(b), from.counts.data(),
               from.offsets.data(), f.type);
    });
  }

  Call call_;
  int rank_;
  std::unique_ptr<const ElementType> type_;
  std::unique_ptr<MPI_Request> request_ = std::make_unique<MPI_Request>(MPI_REQUEST_NULL);
  Fixed fixed_;
};

}  // namespace

Refusal NativeCollective::refuses(const Call& call) const {
  if (call.collective == Collective::alltoallv && call.in_place && !call.problem().rotates_blocks) {
    return "in place, MPI needs each pair of ranks to swap equal counts, which skewed ones are not";
  }
  if (Refusal lack = refuse_reduction(call)) return lack;
  const Count largest = largest_argument(call);
  if (call.mode != Mode::blocking && (library_function(call) == nullptr || largest > INT_MAX)) {
    return fmt::format("the library has no {} {}{}", name_of(call.mode), name_of(call.collective),
                       largest > INT_MAX ? " of so many elements" : "");
  }
  if (largest > INT_MAX && (function_ != nullptr || !large_count_function(call.collective))) {
    return fmt::format("{} elements do not fit MPI's int count{}; use a wider datatype, or ref/*",
                       largest, function_ != nullptr ? "" : ", and the library has no MPI-4 calls");
  }
  return restriction_ ? restriction_(call) : std::nullopt;
}

std::unique_ptr<Prepared> NativeCollective::prepare(const Call& call) {
  if (largest_argument(call) > INT_MAX) {
    return Binder<MPI_Count, MPI_Aint>(large_count_function(call.collective), call, communicator())
        .bind();
  }
  void* function = function_ != nullptr ? function_ : library_function(call);
  return Binder<int, int>(function, call, communicator()).bind();
}

}  // namespace collscope::mpi
