// Runs a compiled schedule over any Transport: blocking, traced, or through start, test and wait.
// Like a library's nonblocking collective, it goes on to its next step only inside those calls.
#pragma once

#include <memory>

#include "executor/compiler.hpp"
#include "executor/local_ops.hpp"

namespace collscope::executor {

std::unique_ptr<Prepared> make_executor(CompiledSchedule schedule,
                                        std::unique_ptr<Transport> transport,
                                        std::unique_ptr<LocalOps> local);

}  // namespace collscope::executor
