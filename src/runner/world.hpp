// Whether the launcher started the world that it was asked for.
#pragma once

#include "mpi/mpi_backend.hpp"
#include "site/site.hpp"

namespace collscope {

/// Before MPI starts, which may abort under such a launcher, or work if it speaks PMIx.
void warn_of_foreign_launcher();
/// Throws InputError if this rank is one of several that each believe themselves alone, as under
/// another library's launcher or the wrong SLURM plug-in.
void require_one_world(MpiBackend& backend);
/// Throws InputError.
void require_allocation(MpiBackend& backend, JobShape allocation);

}  // namespace collscope
