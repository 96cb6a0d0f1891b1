// The back end for what communicates one-sidedly or through helper ranks.
#pragma once

#include "backend/backend.hpp"
#include "mpi/onesided/helpers.hpp"

namespace collscope::mpi {

std::vector<Catalogue::Entry> offload_entries();

/// `helpers` may be null. It and the placement must outlive the result.
std::unique_ptr<backend::Backend> make_offloads(std::shared_ptr<Channel> channel,
                                                const Placement& placement, Helpers* helpers);

/// Set for the launches in which OpenSHMEM starts MPI.
inline constexpr const char* shmem_variable = "COLLSCOPE_SHMEM";

/// Whether the library has OpenSHMEM beside it.
bool has_shmem();

/// Only in a launch that is meant for OpenSHMEM, which then starts MPI too. Returns whether it is.
bool start_shmem();
void end_shmem();

}  // namespace collscope::mpi
