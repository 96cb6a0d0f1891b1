#include <dlfcn.h>

#include <fmt/format.h>

#include "gpu/nccl/implementations.hpp"

namespace collscope::gpu {
namespace {

std::optional<ncclDataType_t> nccl_datatype(Datatype datatype) {
  const std::map<Datatype, ncclDataType_t> types{
      {Datatype::int8, ncclInt8},       {Datatype::uint8, ncclUint8},
      {Datatype::int32, ncclInt32},     {Datatype::uint32, ncclUint32},
      {Datatype::int64, ncclInt64},     {Datatype::uint64, ncclUint64},
      {Datatype::float16, ncclFloat16}, {Datatype::bfloat16, ncclBfloat16},
      {Datatype::float32, ncclFloat32}, {Datatype::float64, ncclFloat64}};
  const auto found = types.find(fixed_width(datatype));
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<ncclRedOp_t> nccl_op(Op op) {
  const std::map<Op, ncclRedOp_t> ops{{Op::sum, ncclSum},
                                      {Op::prod, ncclProd},
                                      {Op::min, ncclMin},
                                      {Op::max, ncclMax},
                                      {Op::avg, ncclAvg}};
  return ops.contains(op) ? std::optional(ops.at(op)) : std::nullopt;
}

// Looked up by name, so that one build serves the versions before 2.28 too.
template <class Function>
Function* since_2_28(const NcclContext& context, const char* name) {
  return context.version >= NCCL_VERSION(2, 28, 0)
             ? reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name))
             : nullptr;
}

class CollectiveCall final : public StreamCall {
 public:
  // 16-bit integers, which NCCL lacks, are moved as halves.
  CollectiveCall(NcclCommunicator& on, const Call& of, StreamOptions options)
      : StreamCall(on, of, options),
        type_(nccl_datatype(of.datatype).value_or(ncclFloat16)),
        op_(nccl_op(of.op).value_or(ncclSum)),
        count_(has_blocks(of.collective) ? of.count / of.ranks : of.count),
        alltoall_(since_2_28<Alltoall>(on.context(), "ncclAlltoAll")),
        rooted_(since_2_28<Rooted>(
            on.context(), of.collective == Collective::gather ? "ncclGather" : "ncclScatter")) {}

  // In place, MPI leaves this rank's block at the start, and NCCL where its input was.
  Count output_shift() const override {
    return call().collective == Collective::reduce_scatter && call().in_place
               ? communicator().rank() * count_
               : 0;
  }

 private:
  using Alltoall = ncclResult_t(const void*, void*, std::size_t, ncclDataType_t, ncclComm_t,
                                cudaStream_t);
  using Rooted = ncclResult_t(const void*, void*, std::size_t, ncclDataType_t, int, ncclComm_t,
                              cudaStream_t);

  void enqueue(const Buffers& buffers) override {
    const std::byte* in = address(buffers, layout().input.buffer, layout().input.offset);
    std::byte* out =
        address(buffers, layout().output.buffer, layout().output.offset + output_shift());
    NcclCommunicator& on = communicator();
    ncclComm_t comm = on.get();
    cudaStream_t stream = device().stream();
    const int root = call().root;
    switch (call().collective) {
      case Collective::allreduce:
        return on.check(ncclAllReduce(in, out, count_, type_, op_, comm, stream));
      case Collective::allgather:
        return on.check(ncclAllGather(in, out, count_, type_, comm, stream));
      case Collective::reduce_scatter:
        return on.check(ncclReduceScatter(in, out, count_, type_, op_, comm, stream));
      case Collective::reduce:
        return on.check(ncclReduce(in, out, count_, type_, op_, root, comm, stream));
      case Collective::bcast:
        return on.check(
            ncclBroadcast(on.rank() == root ? in : out, out, count_, type_, root, comm, stream));
      case Collective::alltoall:
        if (alltoall_ != nullptr) return on.check(alltoall_(in, out, count_, type_, comm, stream));
        break;
      default:
        if (rooted_ != nullptr) {
          return on.check(rooted_(in, out, count_, type_, root, comm, stream));
        }
    }
    in_group(on, [&] { return exchange_blocks(in, out, comm, stream); });
  }

  // Alltoall, gather or scatter, from sends and receives.
  ncclResult_t exchange_blocks(const std::byte* in, std::byte* out, ncclComm_t comm,
                               cudaStream_t stream) const {
    const Collective collective = call().collective;
    const auto carries = [&](int from, int to) {
      if (collective == Collective::alltoall) return true;
      return (collective == Collective::gather ? to : from) == call().root &&
             !(from == to && call().in_place);
    };
    const int rank = communicator().rank();
    const Count block_bytes = count_ * size_bytes(call().datatype);
    ncclResult_t result = ncclSuccess;
    for (int peer = 0; peer < call().ranks && result == ncclSuccess; ++peer) {
      const std::byte* from = in + (collective == Collective::gather ? 0 : peer * block_bytes);
      std::byte* to = out + (collective == Collective::scatter ? 0 : peer * block_bytes);
      if (carries(rank, peer)) result = ncclSend(from, count_, type_, peer, comm, stream);
      if (carries(peer, rank) && result == ncclSuccess) {
        result = ncclRecv(to, count_, type_, peer, comm, stream);
      }
    }
    return result;
  }

  ncclDataType_t type_;
  ncclRedOp_t op_;
  Count count_;
  Alltoall* alltoall_;
  Rooted* rooted_;
};

class NcclCollective final : public OnNccl {
 public:
  NcclCollective(NcclCommunicator& on, NcclChoice choice, StreamOptions options)
      : OnNccl(on, options), choice_(std::move(choice)) {}

  Refusal refuses(const Call& call) const override {
    if (reduces(call.collective) && !(nccl_datatype(call.datatype) && nccl_op(call.op))) {
      return fmt::format("NCCL has no {} of {}; ref/*@nccl has", name_of(call.op),
                         name_of(call.datatype));
    }
    if (call.stride > 1) return "NCCL takes contiguous buffers";
    if (call.collective == Collective::reduce_scatter &&
        (call.count % call.ranks != 0 || call.pattern != CountPattern{})) {
      return "NCCL's reduce_scatter takes equal blocks";
    }
    if (call.collective == Collective::alltoall && call.in_place) {
      return "NCCL has no alltoall in place";
    }
    const auto known = unsupported_.find({call.datatype, call.op});
    return known != unsupported_.end() ? known->second : refuse_choice(call);
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    const Engagement engaged(*this);
    try {
      communicator().connect();
      if (!choice_.algorithm.empty()) try_out(call);
    } catch (const Unsupported& refusal) {
      // Remembered, because each refusal costs a communicator. Groups may differ, and must agree.
      if (call.split.groups == 1) unsupported_[{call.datatype, call.op}] = refusal.what();
      throw;
    }
    return std::make_unique<CollectiveCall>(communicator(), call, options());
  }

 private:
  Refusal refuse_choice(const Call& call) const {
    if (choice_.algorithm.empty()) return std::nullopt;
    if (call.ranks == 1) return "with one rank, NCCL has no algorithm to choose";
    const NcclContext& context = communicator().context();
    const Placement group = placement_of_group(context.request.placement, call, 0);
    const int nodes = context.request.shares ? call.ranks : group.nodes();
    if (choice_.algorithm == "pat" && nodes < call.ranks) return "pat needs one rank on each node";
    if (choice_.algorithm == "nvls_tree" && nodes == 1) return "nvls_tree needs several nodes";
    return refuse_nccl_choice(call.collective, choice_);
  }

  // Whether the hardware serves a choice shows only in a call.
  void try_out(const Call& call) {
    Call small = call;
    small.count = call.ranks;
    small.in_place = false;
    constexpr Count alignment = 256;
    const Count half_bytes = (small.bytes() / alignment + 1) * alignment;
    CudaDevice& device = communicator().context().device;
    const auto release = [&](std::byte* memory) { device.release(memory, 2 * half_bytes); };
    const std::unique_ptr<std::byte, decltype(release)> memory(device.allocate(2 * half_bytes),
                                                               release);
    std::byte* start = memory.get();
    CollectiveCall(communicator(), small, {}).run({start, start + half_bytes});
  }

  NcclChoice choice_;
  std::map<std::pair<Datatype, Op>, std::string> unsupported_;
};

}  // namespace

std::unique_ptr<Implementation> make_nccl_collective(NcclCommunicator& communicator,
                                                     NcclChoice choice, StreamOptions options) {
  return std::make_unique<NcclCollective>(communicator, std::move(choice), options);
}

}  // namespace collscope::gpu
