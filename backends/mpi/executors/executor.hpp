// Runs a Schedule over MPI point-to-point.
#pragma once

#include <memory>

#include <collscope/implementation.hpp>
#include <collscope/schedule.hpp>

#include "measure/gpu.hpp"
#include "mpi/peer_group.hpp"

namespace collscope {

/// Longer messages travel in several parts, because MPI's counts are ints.
inline constexpr Count longest_message_bytes = Count{1} << 30U;

/// Whether each step waits for all its transfers; see schedule/overlap.hpp.
enum class Pace { lockstep, overlapped };

/// Lowers the schedule once, to a flat list of MPI calls. The group's communicator must outlive the
/// result.
std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, Datatype datatype, Op op,
                                           const PeerGroup& group,
                                           Count part_bytes = longest_message_bytes,
                                           Pace pace = Pace::lockstep);

/// By a name such as `ref/ring@overlap`, for all ranks of the group. Throws Unsupported.
std::unique_ptr<Prepared> prepare_named_schedule(const Call& call, const std::string& name,
                                                 const Placement& placement,
                                                 const PeerGroup& group);

/// The same for a CUDA-aware library, with reductions and copies on the device.
std::unique_ptr<Prepared> prepare_schedule(const Schedule& schedule, const Call& call,
                                           const Communicator& comm, Device& device);

}  // namespace collscope
