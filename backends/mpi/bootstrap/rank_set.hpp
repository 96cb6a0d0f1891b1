#pragma once

#include "mpi/handles.hpp"
#include "mpi/mpi_backend.hpp"

namespace collscope {

/// `members` are ranks of `parent`, which `world` places.
std::unique_ptr<RankSet> make_rank_set(const Communicator& parent, const std::vector<int>& members,
                                       const Placement& world);

}  // namespace collscope
