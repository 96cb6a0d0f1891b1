#include "mpi/interposer/requests.hpp"

#include <fmt/format.h>

#include "support/exit_code.hpp"

namespace collscope::interposer {
namespace {

struct PersistentCall {
  std::function<MPI_Request()> start;
  MPI_Request stand_in = MPI_REQUEST_NULL;
};

// MPI lets only one thread at a time use a request, so the mutex guards just the map.
struct PersistentCalls {
  std::atomic<bool> has_any;
  std::mutex mutex;
  std::unordered_map<MPI_Request, PersistentCall> by_request;

  PersistentCall* find(MPI_Request request) {
    if (!has_any.load(std::memory_order_acquire)) return nullptr;
    const std::lock_guard lock(mutex);
    const auto found = by_request.find(request);
    return found != by_request.end() ? &found->second : nullptr;
  }
} persistent;

// Puts the stand-ins into an array of requests, and takes them out again.
class StandIns {
 public:
  StandIns(int count, MPI_Request* requests) {
    if (!persistent.has_any.load(std::memory_order_acquire) || requests == nullptr) return;
    for (MPI_Request& request : std::span(requests, std::max(count, 0))) {
      PersistentCall* call = persistent.find(request);
      if (call != nullptr && call->stand_in != MPI_REQUEST_NULL)
        swaps_.push_back({&request, std::exchange(request, call->stand_in), call});
    }
  }
  ~StandIns() {
    for (const auto& [place, own, call] : swaps_) call->stand_in = std::exchange(*place, own);
  }
  StandIns(const StandIns&) = delete;
  StandIns& operator=(const StandIns&) = delete;

 private:
  struct Swap {
    MPI_Request* place;
    MPI_Request own;
    PersistentCall* call;
  };
  std::vector<Swap> swaps_;
};

// Nothing but MPI can fail here, and then no call could complete any more.
template <class Action>
auto or_abort(Action action) noexcept {
  try {
    return action();
  } catch (const std::exception& error) {
    tell_user(fmt::format("error: a tuned nonblocking call: {}", error.what()));
    mpi::abort_ranks(support::exit_stopped);
  }
}

void advance() {
  or_abort(advance_pending_calls);
}

// The library cannot complete our calls, so it gets a wait only once that holds none of them. No
// other rank depends on our advancing, so a wait for other requests goes straight to the library.
// `test` ends a wait for only some of the requests, by returning its code.
template <class Wait, class Test>
int wait_for(int count, MPI_Request* requests, Wait wait, Test test) {
  if (count <= 0 || requests == nullptr) return wait();
  const StandIns stand_ins(count, requests);
  std::optional<int> code;
  shm::Waiter({}).until([&] {
    advance();
    return !has_pending_call({requests, static_cast<std::size_t>(count)}) || (code = test());
  });
  return code ? *code : wait();
}

std::optional<int> never_over() {
  return std::nullopt;
}

decltype(MPI_Test)* next_test = nullptr;
decltype(MPI_Wait)* next_wait = nullptr;
decltype(MPI_Waitall)* next_waitall = nullptr;
decltype(MPI_Waitany)* next_waitany = nullptr;
decltype(MPI_Waitsome)* next_waitsome = nullptr;
decltype(MPI_Request_get_status)* next_get_status = nullptr;
decltype(MPI_Start)* next_start = nullptr;
decltype(MPI_Startall)* next_startall = nullptr;
decltype(MPI_Request_free)* next_request_free = nullptr;

// `which` keeps functions with equal signatures apart.
template <int which, class... Rest>
struct Testing {
  static inline int (*next)(int, MPI_Request*, Rest...) = nullptr;

  static int test(int count, MPI_Request* requests, Rest... rest) {
    const StandIns stand_ins(count, requests);
    advance();
    return next(count, requests, rest...);
  }
  // The functions of MPI 4.1 that free no request take a constant array.
  static int look(int count, MPI_Request* requests, Rest... rest) {
    if (count <= 0 || requests == nullptr) return next(count, requests, rest...);
    std::vector<MPI_Request> copy(requests, requests + count);
    return test(count, copy.data(), rest...);
  }
};
using TestAll = Testing<0, int*, MPI_Status*>;
using TestAny = Testing<0, int*, int*, MPI_Status*>;
using TestSome = Testing<1, int*, int*, MPI_Status*>;

template <class Form>
void intercept_look(const shim::Hooks& hooks, const char* name) {
  intercept(hooks, name, Form::next, Form::look);
}

void intercept_tests(const shim::Hooks& hooks) {
  intercept(
      hooks, "Test", next_test, +[](MPI_Request* request, int* flag, MPI_Status* status) {
        const StandIns stand_ins(1, request);
        advance();
        return next_test(request, flag, status);
      });
  intercept(
      hooks, "Request_get_status", next_get_status,
      +[](MPI_Request request, int* flag, MPI_Status* status) {
        const StandIns stand_ins(1, &request);
        advance();
        return next_get_status(request, flag, status);
      });
  intercept(hooks, "Testall", TestAll::next, TestAll::test);
  intercept(hooks, "Testany", TestAny::next, TestAny::test);
  intercept(hooks, "Testsome", TestSome::next, TestSome::test);
  intercept_look<Testing<2, int*, MPI_Status*>>(hooks, "Request_get_status_all");
  intercept_look<Testing<2, int*, int*, MPI_Status*>>(hooks, "Request_get_status_any");
  intercept_look<Testing<3, int*, int*, MPI_Status*>>(hooks, "Request_get_status_some");
}

int wait_one(MPI_Request* request, MPI_Status* status) {
  return wait_for(
      1, request, [&] { return next_wait(request, status); }, never_over);
}

int wait_all(int count, MPI_Request* requests, MPI_Status* statuses) {
  return wait_for(
      count, requests, [&] { return next_waitall(count, requests, statuses); }, never_over);
}

int wait_any(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  const auto test = [&] {
    int has_one = 0;
    const int code = TestAny::next(count, requests, index, &has_one, status);
    return code != MPI_SUCCESS || has_one != 0 ? std::optional(code) : std::nullopt;
  };
  return wait_for(
      count, requests, [&] { return next_waitany(count, requests, index, status); }, test);
}

int wait_some(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  const auto test = [&] {
    const int code = TestSome::next(count, requests, done, indices, statuses);
    return code != MPI_SUCCESS || *done != 0 ? std::optional(code) : std::nullopt;
  };
  return wait_for(
      count, requests, [&] { return next_waitsome(count, requests, done, indices, statuses); },
      test);
}

int start_one(MPI_Request* request) {
  PersistentCall* call = request != nullptr ? persistent.find(*request) : nullptr;
  if (call == nullptr) return next_start(request);
  if (call->stand_in != MPI_REQUEST_NULL) return MPI_ERR_REQUEST;
  call->stand_in = or_abort(std::cref(call->start));
  return MPI_SUCCESS;
}

int start_all(int count, MPI_Request* requests) {
  const auto is_ours = [](MPI_Request it) { return persistent.find(it) != nullptr; };
  if (count <= 0 || requests == nullptr || std::none_of(requests, requests + count, is_ours))
    return next_startall(count, requests);
  for (MPI_Request& request : std::span(requests, count)) {
    if (const int code = start_one(&request); code != MPI_SUCCESS) return code;
  }
  return MPI_SUCCESS;
}

// Freeing a call's datatypes calls MPI, so that happens outside the mutex.
int free_request(MPI_Request* request) {
  if (request != nullptr && persistent.find(*request) != nullptr) {
    std::unique_lock lock(persistent.mutex);
    const auto call = persistent.by_request.extract(*request);
    lock.unlock();
  }
  return next_request_free(request);
}

}  // namespace

void intercept_requests(const shim::Hooks& hooks) {
  intercept_tests(hooks);
  intercept(hooks, "Wait", next_wait, wait_one);
  intercept(hooks, "Waitall", next_waitall, wait_all);
  intercept(hooks, "Waitany", next_waitany, wait_any);
  intercept(hooks, "Waitsome", next_waitsome, wait_some);
  intercept(hooks, "Start", next_start, start_one);
  intercept(hooks, "Startall", next_startall, start_all);
  intercept(hooks, "Request_free", next_request_free, free_request);
}

void adopt_persistent(MPI_Request request, std::function<MPI_Request()> start) {
  const std::lock_guard lock(persistent.mutex);
  persistent.by_request[request] = {std::move(start)};
  persistent.has_any = true;
}

}  // namespace collscope::interposer
