// Where the marks of collscope/regions.h go.
#pragma once

#include <collscope/tracer.hpp>

namespace collscope {

/// The calling rank's tracer; null outside a traced call.
Tracer*& current_tracer();
/// At start-up, for a process that holds several ranks.
void keep_tracers_in(Tracer*& (*slot_of_caller)());

}  // namespace collscope
