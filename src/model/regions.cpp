#include "model/regions.hpp"

#include <algorithm>

#include <collscope/regions.h>

namespace collscope {
namespace {

Tracer*& slot_of_thread() {
  thread_local Tracer* tracer = nullptr;
  return tracer;
}

Tracer*& (*find_slot)() = slot_of_thread;

}  // namespace

Tracer*& current_tracer() {
  return find_slot();
}

void keep_tracers_in(Tracer*& (*slot_of_caller)()) {
  find_slot = slot_of_caller;
}

}  // namespace collscope

void collscope_mark_region(const char* phase, int activity) {
  using namespace collscope;
  if (Tracer* tracer = current_tracer()) {
    tracer->enter({phase, 0, static_cast<Activity>(std::clamp<int>(activity, 0, COLLSCOPE_OTHER))});
  }
}
