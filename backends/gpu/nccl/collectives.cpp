#include <fmt/format.h>

#include "gpu/nccl/implementations.hpp"

namespace collscope::gpu {
namespace {

// Headers before this version lack the names of the 8-bit floats.
constexpr int first_with_float8 = NCCL_VERSION(2, 24, 0);
constexpr auto nccl_float8_e4m3 = static_cast<ncclDataType_t>(10);
constexpr auto nccl_float8_e5m2 = static_cast<ncclDataType_t>(11);

bool is_float8(Datatype datatype) {
  return datatype == Datatype::float8_e4m3 || datatype == Datatype::float8_e5m2;
}

std::optional<ncclDataType_t> nccl_datatype(Datatype datatype) {
  const std::map<Datatype, ncclDataType_t> types{{Datatype::int8, ncclInt8},
                                                 {Datatype::uint8, ncclUint8},
                                                 {Datatype::int32, ncclInt32},
                                                 {Datatype::uint32, ncclUint32},
                                                 {Datatype::int64, ncclInt64},
                                                 {Datatype::uint64, ncclUint64},
                                                 {Datatype::float16, ncclFloat16},
                                                 {Datatype::bfloat16, ncclBfloat16},
                                                 {Datatype::float32, ncclFloat32},
                                                 {Datatype::float64, ncclFloat64},
                                                 {Datatype::float8_e4m3, nccl_float8_e4m3},
                                                 {Datatype::float8_e5m2, nccl_float8_e5m2}};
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

// Where a call only moves its elements, those that some NCCL or GPU lacks pass for others as wide.
ncclDataType_t datatype_to_pass(const Call& call) {
  if (is_float8(call.datatype) && !reduces(call.collective)) return ncclUint8;
  return nccl_datatype(call.datatype).value_or(ncclFloat16);
}

// One rank's side of a send or receive, in elements of its input or output.
struct BlockTransfer {
  bool is_send;
  int peer;
  Count offset;
  Count count;
};

// Alltoall, alltoallv, gather or scatter, as sends and receives. Empty blocks are left out.
std::vector<BlockTransfer> transfers_of(const Call& call, int rank) {
  const Collective base = base_of(call.collective);
  if (base != Collective::alltoall && base != Collective::gather && base != Collective::scatter)
    return {};
  const Problem problem = call.problem();
  const Blocks blocks = problem.blocks({Buffer::input, 0, call.count});
  const auto count_between = [&](int from, int to) {
    if (base == Collective::alltoall) return block_sent(problem, blocks, from, to).count;
    const bool is_carried =
        (base == Collective::gather ? to : from) == call.root && !(from == to && call.in_place);
    return is_carried ? call.count / call.ranks : 0;
  };
  std::vector<BlockTransfer> transfers;
  Count sent = 0;
  Count received = 0;
  for (int peer = 0; peer < call.ranks; ++peer) {
    if (base == Collective::scatter) sent = blocks[peer].offset;
    if (base == Collective::gather) received = blocks[peer].offset;
    const Count out = count_between(rank, peer);
    const Count in = count_between(peer, rank);
    if (out > 0) transfers.push_back({true, peer, std::exchange(sent, sent + out), out});
    if (in > 0) transfers.push_back({false, peer, std::exchange(received, received + in), in});
  }
  return transfers;
}

class CollectiveCall final : public StreamCall {
 public:
  CollectiveCall(NcclCommunicator& on, const Call& of, int group_calls = 1)
      : StreamCall(on, of, group_calls),
        type_(datatype_to_pass(of)),
        op_(nccl_op(of.op).value_or(ncclSum)),
        count_(has_blocks(of.collective) ? of.count / of.ranks : of.count),
        transfers_(transfers_of(of, on.rank())),
        alltoall_(on.context().function_since<Alltoall>(first_with_blocks, "ncclAlltoAll")),
        rooted_(on.context().function_since<Rooted>(
            first_with_blocks,
            of.collective == Collective::gather ? "ncclGather" : "ncclScatter")) {}

  // One call, with no graph, registration or rotation.
  void run_plainly(const Buffers& buffers) {
    communicator().check(enqueue(buffers));
    communicator().wait();
  }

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

  static constexpr int first_with_blocks = NCCL_VERSION(2, 28, 0);

  ncclResult_t enqueue(const Buffers& buffers) override {
    const std::byte* in = address(buffers, layout().input.buffer, layout().input.offset);
    std::byte* out =
        address(buffers, layout().output.buffer, layout().output.offset + output_shift());
    ncclComm_t comm = communicator().get();
    cudaStream_t stream = device().stream();
    const int root = call().root;
    switch (call().collective) {
      case Collective::allreduce:
        return ncclAllReduce(in, out, count_, type_, op_, comm, stream);
      case Collective::allgather:
        return ncclAllGather(in, out, count_, type_, comm, stream);
      case Collective::reduce_scatter:
        return ncclReduceScatter(in, out, count_, type_, op_, comm, stream);
      case Collective::reduce:
        return ncclReduce(in, out, count_, type_, op_, root, comm, stream);
      case Collective::bcast:
        return ncclBroadcast(communicator().rank() == root ? in : out, out, count_, type_, root,
                             comm, stream);
      case Collective::alltoall:
        if (alltoall_ != nullptr) return alltoall_(in, out, count_, type_, comm, stream);
        break;
      case Collective::gather:
      case Collective::scatter:
        if (rooted_ != nullptr) return rooted_(in, out, count_, type_, root, comm, stream);
        break;
      default:
        break;
    }
    return in_group([&] { return exchange_blocks(in, out, comm, stream); });
  }

  ncclResult_t exchange_blocks(const std::byte* in, std::byte* out, ncclComm_t comm,
                               cudaStream_t stream) const {
    const Count element_bytes = size_bytes(call().datatype);
    for (const auto& [is_send, peer, offset, count] : transfers_) {
      const ncclResult_t result =
          is_send ? ncclSend(in + offset * element_bytes, count, type_, peer, comm, stream)
                  : ncclRecv(out + offset * element_bytes, count, type_, peer, comm, stream);
      if (result != ncclSuccess) return result;
    }
    return ncclSuccess;
  }

  ncclDataType_t type_;
  ncclRedOp_t op_;
  Count count_;
  std::vector<BlockTransfer> transfers_;
  Alltoall* alltoall_;
  Rooted* rooted_;
};

class NcclCollective final : public OnNccl {
 public:
  NcclCollective(NcclCommunicator& on, int group_calls)
      : OnNccl(on), choice_(on.kind().choice), group_calls_(group_calls) {}

  Refusal refuses(const Call& call) const override {
    if (reduces(call.collective) && !(nccl_datatype(call.datatype) && nccl_op(call.op))) {
      return fmt::format("NCCL has no {} of {}; ref/*@nccl has", name_of(call.op),
                         name_of(call.datatype));
    }
    if (reduces(call.collective) && is_float8(call.datatype) &&
        communicator().context().version < first_with_float8) {
      return "NCCL reduces 8-bit floats from version 2.24 on; ref/*@nccl does with any";
    }
    if (is_float8(call.datatype) && call.op == Op::avg && call.ranks == 1) {
      return "NCCL reduces 8-bit floats to an average only on several ranks";
    }
    if (Refusal reason = refuse_windows(call)) return reason;
    if (call.stride > 1) return "NCCL takes contiguous buffers";
    if (call.collective == Collective::reduce_scatter &&
        (call.count % call.ranks != 0 || call.pattern != CountPattern{})) {
      return "NCCL's reduce_scatter takes equal blocks";
    }
    if (base_of(call.collective) == Collective::alltoall && call.in_place) {
      return "NCCL has no alltoall in place";
    }
    const auto known = unsupported_.find({call.datatype, call.op});
    return known != unsupported_.end() ? known->second : refuse_choice(call);
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    const NcclContext& context = communicator().context();
    if (reduces(call.collective) && is_float8(call.datatype) &&
        context.request.team.any(context.device.generation() < 9)) {
      throw Unsupported(
          "NCCL reduces 8-bit floats only on an H100 or later; ref/*@nccl does on any GPU");
    }
    // NCCL 2.27 never reuses the addresses of a window, so a sweep would run out of them.
    if (!communicator().kind().window_owner.empty() && context.version < NCCL_VERSION(2, 28, 0)) {
      communicator().abort();
    }
    const Engagement engaged(*this);
    try {
      communicator().connect();
      if (const Refusal reason = communicator().refuse_unsafe_protocol(call.collective))
        throw Unsupported(*reason);
      if (!choice_.algorithm.empty()) try_out(call);
    } catch (const Unsupported& refusal) {
      // Remembered, because each refusal costs a communicator. Groups may differ, and must agree.
      if (call.split.groups == 1) unsupported_[{call.datatype, call.op}] = refusal.what();
      throw;
    }
    return std::make_unique<CollectiveCall>(communicator(), call, group_calls_);
  }

 private:
  // Windows are registered by all ranks together, for buffers of equal length.
  Refusal refuse_windows(const Call& call) const {
    if (communicator().kind().registration != Registration::symmetric) return std::nullopt;
    if (communicator().context().version < first_with_windows) {
      return "NCCL has symmetric windows from version 2.27 on";
    }
    if (!choice_.algorithm.empty()) {
      return "in symmetric windows NCCL takes no forced algorithm; use nccl/default:symmetric=1";
    }
    if (has_root(call.collective) || call.collective == Collective::alltoallv) {
      return "symmetric windows are for allreduce, allgather, reduce_scatter and alltoall";
    }
    return std::nullopt;
  }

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
    CollectiveCall(communicator(), small).run_plainly({start, start + half_bytes});
  }

  NcclChoice choice_;
  int group_calls_;
  std::map<std::pair<Datatype, Op>, std::string> unsupported_;
};

}  // namespace

std::unique_ptr<Implementation> make_nccl_collective(NcclCommunicator& communicator,
                                                     int group_calls) {
  return std::make_unique<NcclCollective>(communicator, group_calls);
}

}  // namespace collscope::gpu
