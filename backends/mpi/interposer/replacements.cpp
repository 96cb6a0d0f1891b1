#include "mpi/interposer/replacements.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "mpi/interposer/per_communicator.hpp"
#include "mpi/interposer/serving.hpp"

namespace collscope::interposer {
namespace {

// MPI's functions take no context.
Replacer* the_replacer = nullptr;
// It is never freed, so it need not be looked up. Null once MPI_Finalize has returned.
CommState* world_state = nullptr;

[[gnu::always_inline]] inline CommState* state_of(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return world_state;
  // If no session keeps MPI alive, the library must object to this call.
  int rank = 0;
  if (world_state == nullptr && MPI_Comm_rank(comm, &rank) != MPI_SUCCESS) return nullptr;
  return PerCommunicator<CommState>::of(comm);
}

// The code to return; nothing where the call passes through.
template <Collective collective>
[[gnu::noinline]] std::optional<int> serve(CommState& state, const CallArguments& given,
                                           MPI_Comm comm) {
  try {
    if (!Serving<collective>(*the_replacer, state).serve(given)) return std::nullopt;
    return MPI_SUCCESS;
  } catch (const std::exception& error) {
    tell_user(fmt::format("error: the tuned {}: {}", name_of(collective), error.what()));
  }
  MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
  return MPI_ERR_OTHER;
}

// Each takes a collective's arguments up to the communicator. N is int, or MPI_Count.
using In = const void*;
using Handle = MPI_Datatype;

CallArguments as_barrier() {
  return {};
}
template <class N>
CallArguments as_bcast(void* data, N count, Handle type, int root) {
  return {.send = {data, count, type}, .receive = {data, count, type}, .root = root};
}
template <class N>
CallArguments as_reduce(In send, void* to, N count, Handle type, MPI_Op op, int root) {
  return {{send, count, type}, {to, count, type}, op, root};
}
template <class N>
CallArguments as_allreduce(In send, void* to, N count, Handle type, MPI_Op op) {
  return as_reduce(send, to, count, type, op, 0);
}
template <class N>
CallArguments as_rooted(In send, N sent, Handle sent_type, void* to, N count, Handle type,
                        int root) {
  return {.send = {send, sent, sent_type}, .receive = {to, count, type}, .root = root};
}
template <class N>
CallArguments as_exchange(In send, N sent, Handle sent_type, void* to, N count, Handle type) {
  return as_rooted(send, sent, sent_type, to, count, type, 0);
}

// `describe` gives the arguments in our terms, or nothing if the blocks are uneven.
template <Collective collective, class Describe, class Library>
[[gnu::always_inline]] inline int replace(MPI_Comm comm, Describe describe, Library library) {
  CommState* state = state_of(comm);
  if (state == nullptr) return library();
  if (!state->has_rules(collective)) {
    state->note_lack_of_rules(collective);
    return library();
  }
  Serving<collective> serving(*the_replacer, *state);
  const std::optional<CallArguments> given = describe(*state);
  if (!given) {
    serving.pass(Cause::uneven_blocks);
  } else if (!serving.passes_quickly(*given)) {
    if (const std::optional<int> code = serve<collective>(*state, *given, comm)) return *code;
  }
  const int code = library();
  if (code != MPI_SUCCESS && state->resources() != nullptr) state->resources()->vote().retire();
  return code;
}

template <Collective collective, auto describe>
struct Replacement;

template <Collective collective, class... Arguments, CallArguments (*describe)(Arguments...)>
struct Replacement<collective, describe> {
  static inline int (*next)(Arguments..., MPI_Comm) = nullptr;

  static int call(Arguments... arguments, MPI_Comm comm) {
    return replace<collective>(
        comm, [&](const CommState& /*state*/) { return describe(arguments...); },
        [&] { return next(arguments..., comm); });
  }
};

// Rules are measured on equal blocks.
template <class N>
struct ReduceScatter {
  static inline int (*next)(In, void*, const N*, Handle, MPI_Op, MPI_Comm) = nullptr;

  static int call(In send, void* to, const N* counts, Handle type, MPI_Op op, MPI_Comm comm) {
    return replace<Collective::reduce_scatter>(
        comm,
        [&](const CommState& state) -> std::optional<CallArguments> {
          const int ranks = state.size();
          if (counts == nullptr || std::count(counts, counts + ranks, counts[0]) != ranks)
            return std::nullopt;
          return as_allreduce(send, to, counts[0], type, op);
        },
        [&] { return next(send, to, counts, type, op, comm); });
  }
};

template <class Form>
void attach_if_ruled(const shim::Hooks& hooks, Collective collective, const std::string& name) {
  const auto is_for_it = [&](const LiveRule& it) {
    return it.rule.series.collective == collective;
  };
  if (std::ranges::any_of(the_replacer->rules, is_for_it))
    intercept(hooks, name.c_str(), Form::next, Form::call);
}

template <Collective collective, auto describe>
void attach_form(const shim::Hooks& hooks, const std::string& name) {
  attach_if_ruled<Replacement<collective, describe>>(hooks, collective, name);
}

// Ranks may mix the two forms in one call, so both are replaced wherever the library has them.
template <class N>
void attach_counted(const shim::Hooks& hooks, const std::string& suffix) {
  using enum Collective;
  attach_form<allreduce, as_allreduce<N>>(hooks, "Allreduce" + suffix);
  attach_form<reduce, as_reduce<N>>(hooks, "Reduce" + suffix);
  attach_form<reduce_scatter, as_allreduce<N>>(hooks, "Reduce_scatter_block" + suffix);
  attach_if_ruled<ReduceScatter<N>>(hooks, reduce_scatter, "Reduce_scatter" + suffix);
  attach_form<allgather, as_exchange<N>>(hooks, "Allgather" + suffix);
  attach_form<alltoall, as_exchange<N>>(hooks, "Alltoall" + suffix);
  attach_form<gather, as_rooted<N>>(hooks, "Gather" + suffix);
  attach_form<scatter, as_rooted<N>>(hooks, "Scatter" + suffix);
  attach_form<bcast, as_bcast<N>>(hooks, "Bcast" + suffix);
}

}  // namespace

void start_replacing(const shim::Hooks& hooks, Replacer& replacer) {
  if (replacer.rules.empty()) return;
  the_replacer = &replacer;
  PerCommunicator<CommState>::start(
      hooks, [&](MPI_Comm comm) { return std::make_shared<CommState>(replacer, comm); });
  world_state = PerCommunicator<CommState>::of(MPI_COMM_WORLD);
  world_state->acquire_early();
  attach_counted<int>(hooks, "");
  attach_counted<MPI_Count>(hooks, "_c");
  attach_form<Collective::barrier, as_barrier>(hooks, "Barrier");
}

void stop_replacing_on_world() {
  world_state = nullptr;
}

}  // namespace collscope::interposer
