// What runs on NCCL: its own collectives, and reference schedules over its sends and receives.
#pragma once

#include "gpu/nccl/stream_call.hpp"
#include "schedule/registry.hpp"

namespace collscope::gpu {

std::unique_ptr<Implementation> make_nccl_collective(NcclCommunicator& communicator,
                                                     int group_calls = 1);
std::unique_ptr<Implementation> make_nccl_point_to_point(NcclCommunicator& communicator,
                                                         int group_calls);
/// Each step of the schedule is one group.
std::unique_ptr<Implementation> make_nccl_reference(NcclCommunicator& communicator,
                                                    ChosenAlgorithm chosen);

}  // namespace collscope::gpu
