// Whether an MPI library takes buffers in GPU memory, and what it needs for that before it starts.
#pragma once

#include <map>

#include "mpi/vendors/vendor.hpp"

namespace collscope::mpi {

/// The variables that the library needs for a launch in device memory.
std::map<std::string, std::string> device_environment(LibraryFamily family);
/// This rank's place on its node, as its launcher tells it.
std::optional<int> launchers_local_rank();
/// Why the library, which has started, cannot be given device memory.
Refusal refuse_device_buffers(const Catalogue& catalogue, const MpiVendor& vendor);

}  // namespace collscope::mpi
