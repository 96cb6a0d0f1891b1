// From the arguments of MPI's collectives to the events of a workload.
#include <numeric>

#include "interpose/shim/functions.hpp"
#include "measure/clock.hpp"
#include "mpi/interposer/operands.hpp"
#include "mpi/interposer/recorder.hpp"

namespace collscope::interposer {
namespace {

using workload::Event;

Recorder* recorder = nullptr;

struct Seat {
  int rank = 0;
  int size = 0;
};

Event moving(Count count, MPI_Datatype type, bool in_place, int root = 0) {
  const TypeFacts facts = facts_of(type);
  return {.bytes = count * facts.bytes,
          .datatype = facts.element.value_or(Datatype::uint8),
          .root = root,
          .in_place = in_place};
}

Event reducing(const void* send, Count count, MPI_Datatype type, MPI_Op op, int root = 0) {
  Event event = moving(count, type, send == MPI_IN_PLACE, root);
  event.op = op_of(op);
  if (!facts_of(type).element) event.op.reset();
  return event;
}

template <class N>
Count sum_of(const N* counts, Seat seat) {
  return std::accumulate(counts, counts + seat.size, Count{0});
}

// Each takes a collective's arguments up to the communicator. Away from the root of a v collective,
// the whole vector is taken to be this rank's block times the ranks. N is int or, in the
// large-count forms, MPI_Count.
using Data = const void*;
using Type = MPI_Datatype;

Event of_barrier(Seat /*seat*/) {
  return {};
}
template <class N>
Event of_bcast(Seat /*seat*/, void* /*data*/, N count, Type type, int root) {
  return moving(count, type, false, root);
}
template <class N>
Event of_allreduce(Seat /*seat*/, Data send, void* /*to*/, N count, Type type, MPI_Op op) {
  return reducing(send, count, type, op);
}
template <class N>
Event of_reduce(Seat /*seat*/, Data send, void* /*to*/, N count, Type type, MPI_Op op, int root) {
  return reducing(send, count, type, op, root);
}
template <class N>
Event of_reduce_scatter(Seat seat, Data send, void* /*to*/, const N* counts, Type type, MPI_Op op) {
  return reducing(send, sum_of(counts, seat), type, op);
}
template <class N>
Event of_reduce_scatter_block(Seat seat, Data send, void* /*to*/, N count, Type type, MPI_Op op) {
  return reducing(send, Count{count} * seat.size, type, op);
}
template <class N>
Event of_exchange(Seat seat, Data send, N /*count*/, Type /*type*/, void* /*to*/, N count,
                  Type type) {
  return moving(Count{count} * seat.size, type, send == MPI_IN_PLACE);
}
template <class N>
Event of_gather(Seat seat, Data send, N sent, Type sent_type, void* /*to*/, N count, Type type,
                int root) {
  return seat.rank == root ? moving(Count{count} * seat.size, type, send == MPI_IN_PLACE, root)
                           : moving(Count{sent} * seat.size, sent_type, false, root);
}
template <class N>
Event of_scatter(Seat seat, Data /*send*/, N sent, Type sent_type, void* to, N count, Type type,
                 int root) {
  return seat.rank == root ? moving(Count{sent} * seat.size, sent_type, to == MPI_IN_PLACE, root)
                           : moving(Count{count} * seat.size, type, false, root);
}
template <class N, class Offset>
Event of_allgatherv(Seat seat, Data send, N /*count*/, Type /*type*/, void* /*to*/, const N* counts,
                    const Offset* /*offsets*/, Type type) {
  return moving(sum_of(counts, seat), type, send == MPI_IN_PLACE);
}
template <class N, class Offset>
Event of_alltoallv(Seat seat, Data send, const N* /*counts*/, const Offset* /*offsets*/,
                   Type /*type*/, void* /*to*/, const N* counts, const Offset* /*offsets*/,
                   Type type) {
  return moving(sum_of(counts, seat), type, send == MPI_IN_PLACE);
}
template <class N, class Offset>
Event of_gatherv(Seat seat, Data send, N sent, Type sent_type, void* /*to*/, const N* counts,
                 const Offset* /*offsets*/, Type type, int root) {
  return seat.rank == root ? moving(sum_of(counts, seat), type, send == MPI_IN_PLACE, root)
                           : moving(Count{sent} * seat.size, sent_type, false, root);
}
template <class N, class Offset>
Event of_scatterv(Seat seat, Data /*send*/, const N* counts, const Offset* /*offsets*/,
                  Type sent_type, void* to, N count, Type type, int root) {
  return seat.rank == root ? moving(sum_of(counts, seat), sent_type, to == MPI_IN_PLACE, root)
                           : moving(Count{count} * seat.size, type, false, root);
}

// A library may carry one collective out through another's PMPI_ name.
thread_local bool is_inside_call = false;

template <Collective collective, auto describe>
struct Recorded;

template <Collective collective, class... Arguments, Event (*describe)(Seat, Arguments...)>
struct Recorded<collective, describe> {
  static inline int (*next_blocking)(Arguments..., MPI_Comm) = nullptr;
  static inline int (*next_nonblocking)(Arguments..., MPI_Comm, MPI_Request*) = nullptr;

  static int call(Arguments... arguments, MPI_Comm comm, MPI_Request* request) noexcept {
    const bool is_nested = std::exchange(is_inside_call, true);
    const std::int64_t start_ns = measure::now_ns();
    const int code = request != nullptr ? next_nonblocking(arguments..., comm, request)
                                        : next_blocking(arguments..., comm);
    const std::int64_t end_ns = measure::now_ns();
    is_inside_call = is_nested;
    if (code != MPI_SUCCESS || is_nested) return code;
    const int group = recorder->group_of(comm);
    if (group < 0) {
      recorder->add_left_out(end_ns - start_ns);
      return code;
    }
    Event event = describe({mpi::rank_in(comm), mpi::ranks_in(comm)}, arguments...);
    event.collective = collective;
    event.group = group;
    recorder->add_mpi_call(event, start_ns, end_ns, request);
    return code;
  }

  static int blocking(Arguments... arguments, MPI_Comm comm) {
    return call(arguments..., comm, nullptr);
  }

  static void attach(const shim::Hooks& hooks, const char* suffix) {
    std::string name = std::string(name_of(collective)) + suffix;
    intercept<int(Arguments..., MPI_Comm, MPI_Request*)>(hooks, ("I" + name).c_str(),
                                                         next_nonblocking, call);
    name[0] = static_cast<char>(std::toupper(name[0]));
    intercept(hooks, name.c_str(), next_blocking, blocking);
  }
};

// `add` gets the time of a call that has no event.
template <auto add, class Call>
int summing_time(Call call) noexcept {
  if (std::exchange(is_inside_call, true)) return call();
  const std::int64_t start_ns = measure::now_ns();
  const int code = call();
  (recorder->*add)(measure::now_ns() - start_ns);
  is_inside_call = false;
  return code;
}

// Their arguments do not matter, so they are passed on as the shim's words.
void sum_other_calls(const shim::Hooks& hooks) {
  using shim::Word;
#define SUM_INTO(add, name, words)                                                         \
  static int (*next_##name)(WORDS_##words(Word)) = nullptr;                                \
  intercept(                                                                               \
      hooks, #name, next_##name, +[](WORDS_##words(Word)) {                                \
        return summing_time<&Recorder::add>([&] { return next_##name(WORDS_##words()); }); \
      });
#define AS_MESSAGE(name, words) SUM_INTO(add_message_time, name, words)
#define AS_LEFT_OUT(name, words) SUM_INTO(add_left_out, name, words)
  COLLSCOPE_MESSAGE_FUNCTIONS(AS_MESSAGE)
  COLLSCOPE_OTHER_COLLECTIVES(AS_LEFT_OUT)
}

// A request that a call has set to null has ended.
template <class Call>
int noting_completions(int count, MPI_Request* requests, Call call) noexcept {
  if (is_inside_call || count <= 0) return call();
  if (!recorder->awaits_requests()) return summing_time<&Recorder::add_message_time>(call);
  std::vector<MPI_Request> ended(requests, requests + count);
  const std::int64_t start_ns = measure::now_ns();
  const int code = call();
  const std::int64_t end_ns = measure::now_ns();
  for (int i = 0; i < count; ++i) {
    if (requests[i] != MPI_REQUEST_NULL) ended[i] = MPI_REQUEST_NULL;
  }
  recorder->add_completions(ended, start_ns, end_ns);
  return code;
}

// `which` keeps functions with equal signatures apart.
template <int which, class... Rest>
struct Completing {
  static inline int (*next_one)(MPI_Request*, Rest...) = nullptr;
  static inline int (*next_many)(int, MPI_Request*, Rest...) = nullptr;

  static void attach_one(const shim::Hooks& hooks, const char* name) {
    intercept(
        hooks, name, next_one, +[](MPI_Request* request, Rest... rest) {
          return noting_completions(1, request, [&] { return next_one(request, rest...); });
        });
  }
  static void attach_many(const shim::Hooks& hooks, const char* name) {
    intercept(
        hooks, name, next_many, +[](int count, MPI_Request* requests, Rest... rest) {
          return noting_completions(count, requests,
                                    [&] { return next_many(count, requests, rest...); });
        });
  }
};

template <class N, class Offset>
void record_counted(const shim::Hooks& hooks, const char* suffix) {
  using enum Collective;
  Recorded<allreduce, of_allreduce<N>>::attach(hooks, suffix);
  Recorded<allgather, of_exchange<N>>::attach(hooks, suffix);
  Recorded<alltoall, of_exchange<N>>::attach(hooks, suffix);
  Recorded<bcast, of_bcast<N>>::attach(hooks, suffix);
  Recorded<gather, of_gather<N>>::attach(hooks, suffix);
  Recorded<reduce, of_reduce<N>>::attach(hooks, suffix);
  Recorded<reduce_scatter, of_reduce_scatter<N>>::attach(hooks, suffix);
  Recorded<scatter, of_scatter<N>>::attach(hooks, suffix);
  Recorded<scan, of_allreduce<N>>::attach(hooks, suffix);
  Recorded<exscan, of_allreduce<N>>::attach(hooks, suffix);
  Recorded<reduce_scatter_block, of_reduce_scatter_block<N>>::attach(hooks, suffix);
  Recorded<allgatherv, of_allgatherv<N, Offset>>::attach(hooks, suffix);
  Recorded<alltoallv, of_alltoallv<N, Offset>>::attach(hooks, suffix);
  Recorded<gatherv, of_gatherv<N, Offset>>::attach(hooks, suffix);
  Recorded<scatterv, of_scatterv<N, Offset>>::attach(hooks, suffix);
}

}  // namespace

std::unique_ptr<Recorder> start_recording(const shim::Hooks& hooks, AppWorld& world,
                                          const fs::path& file, const std::string& library) {
  auto owned = std::make_unique<Recorder>(hooks, world, file, library);
  recorder = owned.get();
  record_counted<int, int>(hooks, "");
  record_counted<MPI_Count, MPI_Aint>(hooks, "_c");
  Recorded<Collective::barrier, of_barrier>::attach(hooks, "");
  Completing<0, MPI_Status*>::attach_one(hooks, "Wait");
  Completing<0, MPI_Status*>::attach_many(hooks, "Waitall");
  Completing<0, int*, MPI_Status*>::attach_one(hooks, "Test");
  Completing<0, int*, MPI_Status*>::attach_many(hooks, "Testall");
  Completing<1, int*, MPI_Status*>::attach_many(hooks, "Waitany");
  Completing<0, int*, int*, MPI_Status*>::attach_many(hooks, "Testany");
  Completing<1, int*, int*, MPI_Status*>::attach_many(hooks, "Waitsome");
  Completing<2, int*, int*, MPI_Status*>::attach_many(hooks, "Testsome");
  sum_other_calls(hooks);
  return owned;
}

}  // namespace collscope::interposer
