// From our schedules to an MSCCL program.
#pragma once

#include "formats/exchange/msccl_program.hpp"
#include "schedule/registry.hpp"

namespace collscope::exchange {

/// The call's size only decides how many segments there are. The XML is read back and verified.
/// Throws InputError, which names the runtime's limit that the program would break; or Flaw.
std::string export_msccl(const ChosenAlgorithm& chosen, const Call& call,
                         const Placement& placement, MscclDialect dialect);

}  // namespace collscope::exchange
