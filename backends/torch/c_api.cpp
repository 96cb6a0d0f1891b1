#include "torch/c_api.h"

#include "torch/group.hpp"

namespace collscope::torch {
namespace {

thread_local std::string last_error;

template <class Action>
int guarded(Action action) {
  const auto failure = [](const std::exception& error, int code) {
    last_error = error.what();
    return code;
  };
  try {
    return action();
  } catch (const Disagreement& error) {
    return failure(error, collscope_calls_differ);
  } catch (const RankFailure& error) {
    return failure(error, collscope_rank_failed);
  } catch (const std::exception& error) {
    return failure(error, collscope_failed);
  }
}

Group& group_at(void* handle) {
  return *static_cast<Group*>(handle);
}

}  // namespace
}  // namespace collscope::torch

using collscope::torch::group_at;
using collscope::torch::guarded;

void* collscope_open(const CollscopeGroupOptions* options) {
  void* group = nullptr;
  guarded([&] {
    group = new collscope::torch::Group(*options);
    return collscope_done;
  });
  return group;
}

int collscope_is_recorded(void* group) {
  return group_at(group).is_recorded() ? 1 : 0;
}

int collscope_call(void* group, const CollscopeCallKind* kind, int64_t count, int root, void* input,
                   void* output, const int64_t* splits, int64_t timeout_ms, int flags) {
  return guarded([&] {
    const bool is_done = group_at(group).call(
        {*kind, count, root, splits},
        {static_cast<std::byte*>(input), static_cast<std::byte*>(output)}, timeout_ms, flags);
    return is_done ? collscope_done : collscope_agreed;
  });
}

void collscope_end_call(void* group) {
  group_at(group).record_last_call();
}

void collscope_leave_out_call(void* group) {
  group_at(group).leave_out_call();
}

void collscope_abort(void* group) {
  group_at(group).abort();
}

int collscope_finish(void* group, int64_t timeout_ms) {
  return guarded([&] {
    group_at(group).finish(timeout_ms);
    return collscope_done;
  });
}

void collscope_close(void* group) {
  delete &group_at(group);
}

const char* collscope_error() {
  return collscope::torch::last_error.c_str();
}
