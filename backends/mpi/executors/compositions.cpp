#include "mpi/executors/compositions.hpp"

#include <climits>
#include <cstring>

#include <collscope/regions.h>

#include "mpi/bootstrap/handles.hpp"

namespace collscope {
namespace {

// The arguments that the halves share. Equal blocks use the regular calls, which libraries tune
// best, and others the calls with a count per rank.
struct Halves {
  Halves(const Call& of, const Communicator& communicator)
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

void reduce_then_bcast(const Halves& h, const Buffers& buffers) {
  const void* in = !h.call.in_place ? buffers.input : h.rank == 0 ? MPI_IN_PLACE : buffers.output;
  collscope_region_begin("reduce", COLLSCOPE_OTHER);
  check_mpi(
      MPI_Reduce(in, h.rank == 0 ? buffers.output : nullptr, h.count, h.type, h.op, 0, h.comm));
  collscope_region_begin("bcast", COLLSCOPE_OTHER);
  check_mpi(MPI_Bcast(buffers.output, h.count, h.type, 0, h.comm));
}

void reduce_scatter_then_allgather(const Halves& h, const Buffers& buffers) {
  std::byte* own = buffers.output + h.own_offset_bytes;
  const bool in_place = h.call.in_place;
  collscope_region_begin("reduce-scatter", COLLSCOPE_OTHER);
  check_mpi(MPI_Reduce_scatter(in_place ? MPI_IN_PLACE : buffers.input,
                               in_place ? buffers.output : own, h.counts.data(), h.type, h.op,
                               h.comm));
  if (in_place) std::memmove(own, buffers.output, h.own_bytes);
  h.allgather_within(buffers.output);
}

void scatter_then_allgather(const Halves& h, const Buffers& buffers) {
  const int root = h.call.root;
  std::byte* vector = h.rank == root ? const_cast<std::byte*>(buffers.input) : buffers.output;
  void* own = h.rank == root ? MPI_IN_PLACE : vector + h.own_offset_bytes;
  collscope_region_begin("scatter", COLLSCOPE_OTHER);
  check_mpi(h.even
                ? MPI_Scatter(vector, h.counts[0], h.type, own, h.counts[0], h.type, root, h.comm)
                : MPI_Scatterv(vector, h.counts.data(), h.offsets.data(), h.type, own,
                               h.counts[h.rank], h.type, root, h.comm));
  h.allgather_within(vector);
}

struct Recipe {
  Collective collective;
  const char* name;
  const char* summary;
  void (*run)(const Halves&, const Buffers&);
};

constexpr std::array<Recipe, 3> recipes{{
    {Collective::allreduce, "composed/reduce+bcast", "the library's reduce, then its bcast",
     reduce_then_bcast},
    {Collective::allreduce, "composed/reduce_scatter+allgather",
     "the library's reduce_scatter, then its allgather", reduce_scatter_then_allgather},
    {Collective::bcast, "composed/scatter+allgather", "the library's scatter, then its allgather",
     scatter_then_allgather},
}};

class ComposedCall final : public Prepared {
 public:
  ComposedCall(const Recipe& recipe, Halves halves) : recipe_(recipe), halves_(std::move(halves)) {}
  void run(const Buffers& buffers) override { recipe_.run(halves_, buffers); }
  // Each recipe marks its own regions.
  void run_traced(const Buffers& buffers, Tracer& /*tracer*/) override { run(buffers); }

 private:
  const Recipe& recipe_;
  Halves halves_;
};

class Composition final : public OnChannel {
 public:
  Composition(const Recipe& recipe, std::shared_ptr<Channel> channel)
      : OnChannel(std::move(channel)), recipe_(recipe) {}
  Refusal refuses(const Call& call) const override {
    if (call.stride > 1) return "compositions take contiguous buffers";
    if (call.count > INT_MAX) return "compositions take int counts; use a wider datatype";
    if (call.memory == Memory::device && call.in_place) {
      return "in place, compositions take host memory";
    }
    return refuse_reduction(call);
  }
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    return std::make_unique<ComposedCall>(recipe_, Halves(call, communicator()));
  }

 private:
  const Recipe& recipe_;
};

}  // namespace

std::vector<Catalogue::Entry> composition_entries() {
  std::vector<Catalogue::Entry> entries;
  entries.reserve(recipes.size());
  for (const Recipe& recipe : recipes) {
    entries.push_back({recipe.collective, recipe.name, recipe.summary});
  }
  return entries;
}

std::unique_ptr<Implementation> make_composition(const std::string& name,
                                                 std::shared_ptr<Channel> channel) {
  for (const Recipe& recipe : recipes) {
    if (name == recipe.name) return std::make_unique<Composition>(recipe, std::move(channel));
  }
  return nullptr;
}

}  // namespace collscope
