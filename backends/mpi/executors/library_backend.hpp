// The MPI library's own collectives: `default`, `mpi/*`, `composed/*` and users' functions.
#pragma once

#include "backend/backend.hpp"

namespace collscope::mpi {

/// Those that the library's vendor does not describe.
std::vector<Catalogue::Entry> library_entries();

/// The bootstrap must be an MpiBootstrap.
std::unique_ptr<backend::Backend> open_library_backend(backend::Bootstrap& bootstrap,
                                                       backend::GpuLibrary* gpu);

}  // namespace collscope::mpi
