// Whether the launcher started the world that it was asked for.
#pragma once

#include "backend/backend.hpp"
#include "site/site.hpp"

namespace collscope::runner {

/// Before MPI starts, which may abort under such a launcher, or work if it speaks PMIx.
void warn_of_foreign_launcher();
/// Throws InputError if this rank is one of several that each believe themselves alone, as under
/// another library's launcher or the wrong SLURM plug-in.
void require_one_world(backend::Bootstrap& bootstrap);
/// Throws InputError.
void require_allocation(backend::Bootstrap& bootstrap, site::JobShape allocation);

}  // namespace collscope::runner
