#include "mpi/executors/compositions.hpp"

#include <climits>
#include <cstring>

#include <collscope/regions.h>

#include "mpi/bootstrap/handles.hpp"

namespace collscope::mpi {
namespace {

// The arguments that the two calls share. Equal blocks use the regular calls, which libraries tune
// best, and others the calls with a count per rank.
struct ComposedArguments {
  ComposedArguments(const Call& of, const Communicator& communicator)
      : call(of),
        comm(communicator.get()),
        type(mpi_datatype(of.datatype)),
        op(mpi_op(of.op)),
        count(static_cast<int>(of.count)),
        rank(communicator.rank()),
        even(of.count % of.ranks == 0),
        counts(of.ranks),
        offsets(of.ranks) {
    const Blocks blocks({Buffer::input, 0, of.count}, of.ranks);
    for (int r = 0; r < of.ranks; ++r) {
      counts[r] = static_cast<int>(blocks[r].count);
      offsets[r] = static_cast<int>(blocks[r].offset);
    }
    own_offset_bytes = Count{offsets[rank]} * size_bytes(of.datatype);
    own_bytes = Count{counts[rank]} * size_bytes(of.datatype);
  }

  void allgather_within(std::byte* vector) const {
    collscope_region_begin("allgather", COLLSCOPE_OTHER);
    check_mpi(even ? MPI_Allgather(MPI_IN_PLACE, counts[0], type, vector, counts[0], type, comm)
                   : MPI_Allgatherv(MPI_IN_PLACE, counts[rank], type, vector, counts.data(),
                                    offsets.data(), type, comm));
  }

  Call call;
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Op op;
  int count;
  int rank;
  bool even;
  std::vector<int> counts;
  std::vector<int> offsets;
  Count own_offset_bytes;
  Count own_bytes;
};

void reduce_then_bcast(const ComposedArguments& a, const Buffers& buffers) {
  const void* in = !a.call.in_place ? buffers.input : a.rank == 0 ? MPI_IN_PLACE : buffers.output;
  collscope_region_begin("reduce", COLLSCOPE_OTHER);
  check_mpi(
      MPI_Reduce(in, a.rank == 0 ? buffers.output : nullptr, a.count, a.type, a.op, 0, a.comm));
  collscope_region_begin("bcast", COLLSCOPE_OTHER);
  check_mpi(MPI_Bcast(buffers.output, a.count, a.type, 0, a.comm));
}

void reduce_scatter_then_allgather(const ComposedArguments& a, const Buffers& buffers) {
  std::byte* own = buffers.output + a.own_offset_bytes;
  const bool in_place = a.call.in_place;
  collscope_region_begin("reduce-scatter", COLLSCOPE_OTHER);
  check_mpi(MPI_Reduce_scatter(in_place ? MPI_IN_PLACE : buffers.input,
                               in_place ? buffers.output : own, a.counts.data(), a.type, a.op,
                               a.comm));
  if (in_place) std::memmove(own, buffers.output, a.own_bytes);
  a.allgather_within(buffers.output);
}

void scatter_then_allgather(const ComposedArguments& a, const Buffers& buffers) {
  const int root = a.call.root;
  std::byte* vector = a.rank == root ? const_cast<std::byte*>(buffers.input) : buffers.output;
  void* own = a.rank == root ? MPI_IN_PLACE : vector + a.own_offset_bytes;
  collscope_region_begin("scatter", COLLSCOPE_OTHER);
  check_mpi(a.even
                ? MPI_Scatter(vector, a.counts[0], a.type, own, a.counts[0], a.type, root, a.comm)
                : MPI_Scatterv(vector, a.counts.data(), a.offsets.data(), a.type, own,
                               a.counts[a.rank], a.type, root, a.comm));
  a.allgather_within(vector);
}

struct CompositionInfo {
  Collective collective;
  const char* name;
  const char* summary;
  void (*run)(const ComposedArguments&, const Buffers&);
};

constexpr std::array<CompositionInfo, 3> compositions{{
    {Collective::allreduce, "composed/reduce+bcast", "the library's reduce, then its bcast",
     reduce_then_bcast},
    {Collective::allreduce, "composed/reduce_scatter+allgather",
     "the library's reduce_scatter, then its allgather", reduce_scatter_then_allgather},
    {Collective::bcast, "composed/scatter+allgather", "the library's scatter, then its allgather",
     scatter_then_allgather},
}};

class ComposedCall final : public Prepared {
 public:
  ComposedCall(const CompositionInfo& info, ComposedArguments arguments)
      : info_(info), arguments_(std::move(arguments)) {}
  void run(const Buffers& buffers) override { info_.run(arguments_, buffers); }
  // Each composition marks its own regions.
  void run_traced(const Buffers& buffers, Tracer& /*tracer*/) override { run(buffers); }

 private:
  const CompositionInfo& info_;
  ComposedArguments arguments_;
};

class Composition final : public OnChannel {
 public:
  Composition(const CompositionInfo& info, std::shared_ptr<Channel> channel)
      : OnChannel(std::move(channel)), info_(info) {}
  Refusal refuses(const Call& call) const override {
    if (call.stride > 1) return "compositions take contiguous buffers";
    if (call.count > INT_MAX) return "compositions take int counts; use a wider datatype";
    if (call.memory == Memory::device && call.in_place) {
      return "in place, compositions take host memory";
    }
    return refuse_reduction(call);
  }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    return std::make_unique<ComposedCall>(info_, ComposedArguments(call, communicator()));
  }

 private:
  const CompositionInfo& info_;
};

}  // namespace

std::vector<Catalogue::Entry> composition_entries() {
  std::vector<Catalogue::Entry> entries;
  entries.reserve(compositions.size());
  for (const CompositionInfo& info : compositions) {
    entries.push_back({info.collective, info.name, info.summary});
  }
  return entries;
}

std::unique_ptr<Implementation> make_composition(const std::string& name,
                                                 std::shared_ptr<Channel> channel) {
  for (const CompositionInfo& info : compositions) {
    if (name == info.name) return std::make_unique<Composition>(info, std::move(channel));
  }
  return nullptr;
}

}  // namespace collscope::mpi
