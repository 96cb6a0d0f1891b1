#include "mpi/interposer/replacements.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "mpi/interposer/descriptions.hpp"
#include "mpi/interposer/per_communicator.hpp"
#include "mpi/interposer/spillway.hpp"
#include "mpi/interposer/split_serving.hpp"
#include "mpi/interposer/uneven_serving.hpp"

namespace collscope::interposer {
namespace {

// MPI's functions take no context.
Replacer* the_replacer = nullptr;
// It is never freed, so it need not be looked up. Null once MPI_Finalize has returned.
CommState* world_state = nullptr;
decltype(MPI_Iallgather)* library_iallgather = nullptr;

[[gnu::always_inline]] inline CommState* state_of(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return world_state;
  // If no session keeps MPI alive, the library must object to this call.
  int rank = 0;
  if (world_state == nullptr && MPI_Comm_rank(comm, &rank) != MPI_SUCCESS) return nullptr;
  return PerCommunicator<CommState>::of(comm);
}

// Null, with the cause noted, if no rule is for this function on this communicator.
[[gnu::always_inline]] inline CommState* ruled_state(MPI_Comm comm, Function function) {
  CommState* state = state_of(comm);
  if (state == nullptr || state->has_rules(function)) return state;
  state->note_lack_of_rules(function);
  return nullptr;
}

// Gives the code to return, or nothing where `serve` leaves the call to the library.
template <class Serve>
[[gnu::noinline]] std::optional<int> try_to_serve(Function function, MPI_Comm comm, Serve serve) {
  try {
    return serve() ? std::optional(MPI_SUCCESS) : std::nullopt;
  } catch (const std::exception& error) {
    tell_user(fmt::format("error: the tuned {}: {}",
                          rules::function_name(function.collective, function.mode), error.what()));
  }
  MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
  return MPI_ERR_OTHER;
}

template <Collective collective>
[[gnu::always_inline]] inline std::optional<int> replace(CommState& state,
                                                         const CallArguments& given) {
  if (Serving<collective>(*the_replacer, state).passes_quickly(given)) return std::nullopt;
  return try_to_serve({collective}, state.comm(),
                      [&] { return Serving<collective>(*the_replacer, state).serve(given); });
}

template <Collective collective>
std::optional<int> replace(CommState& state, const UnevenArguments& given) {
  if constexpr (collective == Collective::reduce_scatter) {
    // Every algorithm takes equal blocks, and MSCCL's programs and the components no others.
    const Integers& counts = given.send.counts;
    bool is_even = !counts.is_null();
    for (int rank = 1; is_even && rank < state.size(); ++rank) is_even = counts[rank] == counts[0];
    if (is_even) {
      return replace<collective>(state,
                                 CallArguments{{given.send.data, counts[0], given.send.type},
                                               {given.receive.data, counts[0], given.send.type},
                                               given.op});
    }
  }
  return try_to_serve({collective}, state.comm(),
                      [&] { return UnevenServing(*the_replacer, state, collective).serve(given); });
}

int after_library(CommState& state, int code) {
  if (code != MPI_SUCCESS && state.resources() != nullptr) state.resources()->vote().retire();
  return code;
}

bool has_rule_for(Function function) {
  return std::ranges::any_of(the_replacer->rules, [&](const LiveRule& it) {
    return it.function().index() == function.index();
  });
}

template <Collective collective, auto describe>
struct Replacement;

template <Collective collective, class Described, class... Arguments,
          Described (*describe)(Arguments...)>
struct Replacement<collective, describe> {
  static inline int (*next)(Arguments..., MPI_Comm) = nullptr;
  static inline int (*next_nonblocking)(Arguments..., MPI_Comm, MPI_Request*) = nullptr;
  static inline int (*next_persistent)(Arguments..., MPI_Comm, MPI_Info, MPI_Request*) = nullptr;

  static int blocking(Arguments... arguments, MPI_Comm comm) {
    CommState* state = ruled_state(comm, {collective});
    if (state == nullptr) return next(arguments..., comm);
    if (const auto code = replace<collective>(*state, describe(arguments...))) return *code;
    return after_library(*state, next(arguments..., comm));
  }

  static int nonblocking(Arguments... arguments, MPI_Comm comm, MPI_Request* request) {
    constexpr Function function{collective, Mode::nonblocking};
    CommState* state = request != nullptr ? ruled_state(comm, function) : nullptr;
    const auto start = [&] {
      SplitServing serving(*the_replacer, *state, function);
      const auto operands = serving.examine<collective>(describe(arguments...));
      const auto started = operands ? serving.start(*operands, library_iallgather) : std::nullopt;
      if (started) *request = *started;
      return started.has_value();
    };
    const auto code = state != nullptr ? try_to_serve(function, comm, start) : std::nullopt;
    return code ? *code : next_nonblocking(arguments..., comm, request);
  }

  static int persistent(Arguments... arguments, MPI_Comm comm, MPI_Info info,
                        MPI_Request* request) {
    constexpr Function function{collective, Mode::persistent};
    const int code = next_persistent(arguments..., comm, info, request);
    CommState* state = ruled_state(comm, function);
    if (state == nullptr) return code;
    if (code != MPI_SUCCESS) return after_library(*state, code);
    const auto adopt = [&] {
      SplitServing serving(*the_replacer, *state, function);
      if (const auto operands = serving.examine<collective>(describe(arguments...)))
        serving.adopt(*operands, *request);
      return true;
    };
    return try_to_serve(function, comm, adopt).value_or(code);
  }

  static void attach(const shim::Hooks& hooks, const char* suffix) {
    const auto attach_in = [&](Mode mode, auto& next_in_line, auto replacement) {
      if (has_rule_for({collective, mode}) || has_rule_for({fallback, mode})) {
        intercept(hooks, (mpi_function_name(collective, mode) + suffix).c_str(), next_in_line,
                  replacement);
      }
    };
    attach_in(Mode::blocking, next, blocking);
    if constexpr (!has_block_counts(collective)) {
      attach_in(Mode::nonblocking, next_nonblocking, nonblocking);
      attach_in(Mode::persistent, next_persistent, persistent);
    }
  }

  static constexpr Collective fallback = reduces(collective) ? base_of(collective) : collective;
};

// Ranks may mix the two forms in one call, so both are replaced wherever the library has them.
template <class N, class D>
void attach_counted(const shim::Hooks& hooks, const char* suffix) {
  using enum Collective;
  Replacement<allreduce, described::allreduce<N>>::attach(hooks, suffix);
  Replacement<scan, described::allreduce<N>>::attach(hooks, suffix);
  Replacement<exscan, described::allreduce<N>>::attach(hooks, suffix);
  Replacement<reduce_scatter_block, described::allreduce<N>>::attach(hooks, suffix);
  Replacement<reduce, described::reduce<N>>::attach(hooks, suffix);
  Replacement<allgather, described::exchange<N>>::attach(hooks, suffix);
  Replacement<alltoall, described::exchange<N>>::attach(hooks, suffix);
  Replacement<gather, described::rooted<N>>::attach(hooks, suffix);
  Replacement<scatter, described::rooted<N>>::attach(hooks, suffix);
  Replacement<bcast, described::bcast<N>>::attach(hooks, suffix);
  Replacement<reduce_scatter, described::reduce_scatter<N>>::attach(hooks, suffix);
  Replacement<allgatherv, described::allgatherv<N, D>>::attach(hooks, suffix);
  Replacement<alltoallv, described::alltoallv<N, D>>::attach(hooks, suffix);
  Replacement<gatherv, described::gatherv<N, D>>::attach(hooks, suffix);
  Replacement<scatterv, described::scatterv<N, D>>::attach(hooks, suffix);
}

// Sets a new communicator up as it is made, which blocks in any case.
template <class... Arguments>
struct Constructor {
  static inline int (*next)(MPI_Comm, Arguments..., MPI_Comm*) = nullptr;

  static int call(MPI_Comm parent, Arguments... arguments, MPI_Comm* made) {
    const int code = next(parent, arguments..., made);
    if (code != MPI_SUCCESS || *made == MPI_COMM_NULL || ResourcePool::is_taking) return code;
    const auto set_up = [&] {
      CommState* state = state_of(*made);
      if (state != nullptr && state->has_nonblocking_rules()) state->acquire_early();
      return true;
    };
    return try_to_serve({Collective::barrier, Mode::nonblocking}, parent, set_up).value_or(code);
  }
  static void attach(const shim::Hooks& hooks, const char* name) {
    intercept(hooks, name, next, call);
  }
};

void attach_constructors(const shim::Hooks& hooks) {
  Constructor<>::attach(hooks, "Comm_dup");
  Constructor<MPI_Group>::attach(hooks, "Comm_create");
  Constructor<int, int>::attach(hooks, "Comm_split");
  Constructor<int, int, MPI_Info>::attach(hooks, "Comm_split_type");
  Constructor<int, const int*, const int*, int>::attach(hooks, "Cart_create");
  Constructor<const int*>::attach(hooks, "Cart_sub");
}

}  // namespace

void start_replacing(const shim::Hooks& hooks, Replacer& replacer) {
  if (replacer.rules.empty()) return;
  the_replacer = &replacer;
  library_iallgather = reinterpret_cast<decltype(library_iallgather)>(hooks.target("Iallgather"));
  PerCommunicator<CommState>::start(
      hooks, [&](MPI_Comm comm) { return std::make_shared<CommState>(replacer, comm); });
  world_state = PerCommunicator<CommState>::of(MPI_COMM_WORLD);
  world_state->acquire_early();
  attach_counted<int, int>(hooks, "");
  attach_counted<MPI_Count, MPI_Aint>(hooks, "_c");
  Replacement<Collective::barrier, described::barrier>::attach(hooks, "");
  const auto has_rule_in = [&](Mode mode) {
    return std::ranges::any_of(replacer.rules,
                               [&](const LiveRule& it) { return it.rule.series.mode == mode; });
  };
  if (has_rule_in(Mode::nonblocking)) attach_constructors(hooks);
  if (has_rule_in(Mode::nonblocking) || has_rule_in(Mode::persistent)) {
    open_spillway(replacer.world.team.communicator().get());
    intercept_requests(hooks);
  }
}

void stop_replacing_on_world() {
  world_state = nullptr;
}

}  // namespace collscope::interposer
