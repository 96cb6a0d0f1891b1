// From an MSCCL program to an algorithm like any other.
#pragma once

#include "formats/exchange/msccl_program.hpp"
#include "schedule/registry.hpp"

namespace collscope::exchange {

/// Verifies the program, and then proves the schedules that it becomes. A flaw is not thrown, but
/// kept in the result.
RegisteredAlgorithm import_msccl(const MscclProgram& program);

}  // namespace collscope::exchange
