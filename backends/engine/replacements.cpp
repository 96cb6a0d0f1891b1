#include "engine/replacements.hpp"

#include <algorithm>
#include <climits>

#include <fmt/format.h>

namespace collscope {
namespace {

// MPI's functions take no context.
struct Interception {
  Replacer* replacer = nullptr;
  std::optional<PerCommunicator<Shadow>> shadows;
  // It is never freed, so it need not be looked up.
  Shadow* world = nullptr;
  decltype(MPI_Allreduce)* allreduce = nullptr;
  decltype(MPI_Reduce)* reduce = nullptr;
  decltype(MPI_Reduce_scatter)* reduce_scatter = nullptr;
  decltype(MPI_Reduce_scatter_block)* reduce_scatter_block = nullptr;
  decltype(MPI_Allgather)* allgather = nullptr;
  decltype(MPI_Alltoall)* alltoall = nullptr;
  decltype(MPI_Gather)* gather = nullptr;
  decltype(MPI_Scatter)* scatter = nullptr;
  decltype(MPI_Bcast)* bcast = nullptr;
  decltype(MPI_Barrier)* barrier = nullptr;
} next;

// The code to return; nothing where the call passes through.
using Served = std::optional<int>;

// Invalid arguments pass through, for the library to report.
Shadow& shadow_of(MPI_Comm comm) {
  return next.shadows->of(comm, [&] { return std::make_unique<Shadow>(*next.replacer, comm); });
}

[[gnu::always_inline]] inline Shadow* shadow_with_rules(MPI_Comm comm, Collective collective,
                                                        int root = 0) {
  if (comm == MPI_COMM_NULL) return nullptr;
  Shadow& shadow = comm == MPI_COMM_WORLD ? *next.world : shadow_of(comm);
  return shadow.has_rules(collective) && root >= 0 && root < shadow.size() ? &shadow : nullptr;
}

// The quick way out for most calls that pass through. It gives the answer that `serve` would.
[[gnu::always_inline]] inline bool passes_through(const Shadow& shadow, Collective collective,
                                                  Count count, MPI_Datatype type,
                                                  MPI_Op op = MPI_SUM) {
  const bool is_usual_op = op == MPI_SUM || op == MPI_MAX || op == MPI_MIN || op == MPI_PROD ||
                           op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR;
  if (count == 0 || (!is_usual_op && !next.replacer->counts_calls)) return true;
  const int bytes = predefined_bytes(type);
  return bytes > 0 && shadow.rule_for(collective, count * bytes) == nullptr;
}

struct Ends {
  Operand input{};
  Operand output{};
  /// The output starts with data in it.
  bool is_in_place = false;
  /// The input lies within the output, though the other ranks were not told so.
  bool input_is_overwritten = false;
  /// For a scatter's root in place: the bytes of a block that goes nowhere.
  Count discarded_bytes = 0;
};

// A rank whose datatype has gaps cannot pass through alone, so it packs.
void carry_out(Prepared& prepared, const Ends& ends) {
  const auto& [input, output, is_in_place, input_is_overwritten, discarded_bytes] = ends;
  const auto lines = [](Count bytes) { return (bytes + 63) / 64 * 64; };
  const Count staged_in = !input.facts.is_dense || input_is_overwritten ? lines(input.bytes()) : 0;
  const Count staged_out = lines(output.facts.is_dense ? 0 : output.bytes() + discarded_bytes);
  Buffers buffers{static_cast<const std::byte*>(input.data),
                  static_cast<std::byte*>(const_cast<void*>(output.data))};
  const Count needed = staged_in + staged_out + prepared.scratch_bytes();
  if (needed == 0) return prepared.run(buffers);

  thread_local Spare spare;
  std::byte* memory = spare.at_least(needed);
  buffers.scratch = memory + staged_in + staged_out;
  if (staged_in > 0) {
    input.pack(memory);
    buffers.input = memory;
  }
  if (staged_out > 0) buffers.output = memory + staged_in;
  if (staged_out > 0 && is_in_place) output.pack(buffers.output);
  prepared.run(buffers);
  if (staged_out > 0 && output.bytes() > 0) output.unpack(buffers.output);
  spare.trim();
}

// `describe` fills in the call, or says that it is not for us; `ends` is asked only if it is.
template <class Describe, class MakeEnds>
Served serve(Shadow& shadow, MPI_Comm comm, Collective collective, Count bytes, Describe describe,
             MakeEnds ends) {
  LiveRule* live = shadow.rule_for(collective, bytes);
  if (live == nullptr || bytes > INT_MAX || (bytes <= 0 && collective != Collective::barrier)) {
    return std::nullopt;
  }
  try {
    Call call{.collective = collective,
              .ranks = shadow.size(),
              .datatype = Datatype::uint8,
              .count = bytes};
    Prepared* prepared = describe(call) ? shadow.prepared_for(*live, call) : nullptr;
    if (next.replacer->counts_calls) {
      LiveRule* counted = prepared != nullptr ? shadow.rule_for(collective, bytes) : live;
      ++(prepared != nullptr ? counted->replaced : counted->passed);
    }
    if (prepared == nullptr) return std::nullopt;
    carry_out(*prepared, ends());
    return MPI_SUCCESS;
  } catch (const std::exception& error) {
    tell_user(fmt::format("error: {} by {}: {}", name_of(collective), live->rule.algorithm,
                          error.what()));
    MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
    return MPI_ERR_OTHER;
  }
}

// `total` elements are reduced. Only the root of a reduce knows that it works in place.
Served serve_reduction(Shadow& shadow, MPI_Comm comm, Collective collective, const void* send,
                       void* receive, Count total, MPI_Datatype type, MPI_Op op, int root = 0) {
  const Operand result(receive, total, type);
  const bool in_place = send == MPI_IN_PLACE;
  const bool is_rooted = collective == Collective::reduce;
  return serve(
      shadow, comm, collective, result.bytes(),
      [&](Call& call) {
        const std::optional<Op> known = op_of(op);
        const std::optional<Datatype> element = result.facts.element;
        if (!known || !element || !is_defined_on(*known, *element)) return false;
        call.datatype = *element;
        call.op = *known;
        call.root = root;
        call.in_place = in_place && !is_rooted;
        call.count /= size_bytes(*element);
        return true;
      },
      [&] {
        Ends ends{result, result, false, in_place && is_rooted};
        if (!in_place) ends.input.data = send;
        return ends;
      });
}

Served serve_exchange(Collective collective, const void* send, int send_count,
                      MPI_Datatype send_type, void* receive, int count, MPI_Datatype type,
                      MPI_Comm comm) {
  Shadow* shadow = shadow_with_rules(comm, collective);
  if (shadow == nullptr || passes_through(*shadow, collective, Count{count} * shadow->size(), type))
    return std::nullopt;
  const Operand output(receive, Count{count} * shadow->size(), type);
  const bool in_place = send == MPI_IN_PLACE;
  const Count blocks = collective == Collective::alltoall ? shadow->size() : 1;
  return serve(
      *shadow, comm, collective, output.bytes(),
      [&](Call& call) {
        call.in_place = in_place;
        return true;
      },
      [&] {
        return Ends{in_place ? Operand() : Operand(send, send_count * blocks, send_type), output,
                    in_place};
      });
}

struct Argument {
  const void* data;
  int count;
  MPI_Datatype type;
};

// A gather or a scatter. MPI ignores `whole` away from the root, and `part` in place.
Served serve_rooted(Collective collective, Argument part, Argument whole, int root, MPI_Comm comm) {
  Shadow* shadow = shadow_with_rules(comm, collective, root);
  if (shadow == nullptr) return std::nullopt;
  const int ranks = shadow->size();
  const bool is_root = shadow->rank() == root;
  const Argument& block = is_root ? whole : part;
  if (passes_through(*shadow, collective, Count{block.count} * ranks, block.type))
    return std::nullopt;
  const bool in_place = is_root && part.data == MPI_IN_PLACE;
  const Operand all =
      is_root ? Operand(whole.data, Count{whole.count} * ranks, whole.type) : Operand();
  const Operand own = in_place ? Operand() : Operand(part.data, part.count, part.type);
  return serve(
      *shadow, comm, collective, is_root ? all.bytes() : own.bytes() * ranks,
      [&](Call& call) {
        call.root = root;
        return true;
      },
      [&]() -> Ends {
        if (collective == Collective::scatter) {
          return {all, own, false, false, in_place ? all.bytes() / ranks : 0};
        }
        return {in_place ? all.block(root, ranks) : own, all, false, in_place};
      });
}

int replace_allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                      MPI_Comm comm) {
  Shadow* shadow = shadow_with_rules(comm, Collective::allreduce);
  if (shadow != nullptr && !passes_through(*shadow, Collective::allreduce, count, type, op)) {
    const Served code =
        serve_reduction(*shadow, comm, Collective::allreduce, send, receive, count, type, op);
    if (code) return *code;
  }
  return next.allreduce(send, receive, count, type, op, comm);
}

int replace_reduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                   int root, MPI_Comm comm) {
  Shadow* shadow = shadow_with_rules(comm, Collective::reduce, root);
  if (shadow != nullptr && !passes_through(*shadow, Collective::reduce, count, type, op)) {
    const Served code =
        serve_reduction(*shadow, comm, Collective::reduce, send, receive, count, type, op, root);
    if (code) return *code;
  }
  return next.reduce(send, receive, count, type, op, root, comm);
}

// Rules are measured on equal blocks.
int replace_reduce_scatter(const void* send, void* receive, const int* counts, MPI_Datatype type,
                           MPI_Op op, MPI_Comm comm) {
  Shadow* shadow = shadow_with_rules(comm, Collective::reduce_scatter);
  if (shadow != nullptr && counts != nullptr &&
      std::count(counts, counts + shadow->size(), counts[0]) == shadow->size()) {
    const Served code = serve_reduction(*shadow, comm, Collective::reduce_scatter, send, receive,
                                        Count{counts[0]} * shadow->size(), type, op);
    if (code) return *code;
  }
  return next.reduce_scatter(send, receive, counts, type, op, comm);
}

int replace_reduce_scatter_block(const void* send, void* receive, int count, MPI_Datatype type,
                                 MPI_Op op, MPI_Comm comm) {
  if (Shadow* shadow = shadow_with_rules(comm, Collective::reduce_scatter)) {
    const Served code = serve_reduction(*shadow, comm, Collective::reduce_scatter, send, receive,
                                        Count{count} * shadow->size(), type, op);
    if (code) return *code;
  }
  return next.reduce_scatter_block(send, receive, count, type, op, comm);
}

template <Collective collective>
int replace_exchange(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                     int count, MPI_Datatype type, MPI_Comm comm) {
  const Served code =
      serve_exchange(collective, send, send_count, send_type, receive, count, type, comm);
  return code ? *code
              : (collective == Collective::allgather ? next.allgather : next.alltoall)(
                    send, send_count, send_type, receive, count, type, comm);
}

template <Collective collective>
int replace_rooted(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                   int count, MPI_Datatype type, int root, MPI_Comm comm) {
  constexpr bool gathers = collective == Collective::gather;
  const Argument sent{send, send_count, send_type};
  const Argument received{receive, count, type};
  const Served code =
      serve_rooted(collective, gathers ? sent : received, gathers ? received : sent, root, comm);
  return code ? *code
              : (gathers ? next.gather : next.scatter)(send, send_count, send_type, receive, count,
                                                       type, root, comm);
}

int replace_bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  Shadow* shadow = shadow_with_rules(comm, Collective::bcast, root);
  if (shadow != nullptr && !passes_through(*shadow, Collective::bcast, count, type)) {
    const Operand operand(data, count, type);
    const Served code = serve(
        *shadow, comm, Collective::bcast, operand.bytes(),
        [&](Call& call) {
          call.root = root;
          return true;
        },
        [&] {
          return shadow->rank() == root ? Ends{operand} : Ends{{}, operand};
        });
    if (code) return *code;
  }
  return next.bcast(data, count, type, root, comm);
}

int replace_barrier(MPI_Comm comm) {
  if (Shadow* shadow = shadow_with_rules(comm, Collective::barrier)) {
    const Served code = serve(
        *shadow, comm, Collective::barrier, 0, [](Call& /*call*/) { return true; },
        [] { return Ends{}; });
    if (code) return *code;
  }
  return next.barrier(comm);
}

}  // namespace

void start_replacing(const Hooks& hooks, Replacer& replacer) {
  next.replacer = &replacer;
  next.shadows.emplace();
  next.world = &shadow_of(MPI_COMM_WORLD);
  const auto replace = [&](Collective collective, const char* name, auto*& slot, auto* function) {
    const auto is_for_it = [&](const LiveRule& it) {
      return it.rule.series.collective == collective;
    };
    if (std::ranges::any_of(replacer.rules, is_for_it)) intercept(hooks, name, slot, function);
  };
  using enum Collective;
  replace(allreduce, "Allreduce", next.allreduce, replace_allreduce);
  replace(reduce, "Reduce", next.reduce, replace_reduce);
  replace(reduce_scatter, "Reduce_scatter", next.reduce_scatter, replace_reduce_scatter);
  replace(reduce_scatter, "Reduce_scatter_block", next.reduce_scatter_block,
          replace_reduce_scatter_block);
  replace(allgather, "Allgather", next.allgather, replace_exchange<allgather>);
  replace(alltoall, "Alltoall", next.alltoall, replace_exchange<alltoall>);
  replace(gather, "Gather", next.gather, replace_rooted<gather>);
  replace(scatter, "Scatter", next.scatter, replace_rooted<scatter>);
  replace(bcast, "Bcast", next.bcast, replace_bcast);
  replace(barrier, "Barrier", next.barrier, replace_barrier);
}

}  // namespace collscope
