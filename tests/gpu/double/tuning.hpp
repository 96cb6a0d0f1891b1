// How the NCCL double chooses an algorithm, and logs that.
#pragma once

#include "nccl_operation.hpp"

namespace gpu_double {

/// Loads the plug-in of NCCL_TUNER_PLUGIN, through the newest interface that the version knows.
void start_tuner(ncclComm& comm);
/// Logs the table of a new communicator.
void log_tuning_table(const ncclComm& comm);
/// Returns the protocol, or nothing for a forced choice that it cannot serve.
std::optional<std::string> choose_and_log(const Operation& call, const ncclComm& comm,
                                          bool is_in_windows);

}  // namespace gpu_double
