// Every rank's schedule asks for the same tree. Building it once keeps the cost of all the
// schedules of a call in step with the ranks, rather than with their square.
#pragma once

#include <mutex>
#include <optional>
#include <tuple>
#include <type_traits>

namespace collscope {

/// `make(shape...)`, which must be pure and cheap to copy. The last result is kept.
template <auto make, class... Shape>
auto remembered(Shape... shape) {
  struct Last {
    std::mutex mutex;
    std::tuple<Shape...> shape;
    std::optional<std::invoke_result_t<decltype(make), Shape...>> result;
  };
  // Never destroyed: an application may call a collective from an exit handler.
  static Last& last = *new Last;
  const std::scoped_lock lock(last.mutex);
  if (!last.result || last.shape != std::tuple{shape...}) {
    last.result = make(shape...);
    last.shape = {shape...};
  }
  return *last.result;
}

}  // namespace collscope
