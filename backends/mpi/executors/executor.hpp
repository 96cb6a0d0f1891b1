// Runs a Schedule over MPI point-to-point. The communicator must outlive what these functions
// return.
#pragma once

#include "executor/executor.hpp"
#include "measure/gpu.hpp"
#include "mpi/peer_group.hpp"

namespace collscope {

/// Longer messages travel in several parts, because MPI's counts are ints.
inline constexpr Count longest_message_bytes = Count{1} << 30U;

/// Prepares a blocking call in host memory.
std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, Datatype datatype, Op op,
                                           const PeerGroup& group,
                                           Count part_bytes = longest_message_bytes,
                                           Pace pace = Pace::lockstep);

/// Looks up a name such as `ref/ring@overlap`, for all ranks of the group. Throws Unsupported.
std::unique_ptr<Prepared> prepare_named_schedule(const Call& call, const std::string& name,
                                                 const Placement& placement,
                                                 const PeerGroup& group);

/// Prepares a blocking call for a CUDA-aware library, with reductions and copies on the device.
std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, const Call& call,
                                           const Communicator& comm, Device& device);

/// Prepares a nonblocking or persistent call in host memory.
std::unique_ptr<Prepared> prepare_resumable(const Schedule& schedule, const Call& call,
                                            MPI_Comm comm);

}  // namespace collscope
