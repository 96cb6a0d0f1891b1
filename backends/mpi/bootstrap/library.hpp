// The MPI library before it starts. This works on a login node.
#pragma once

#include "model/catalogue.hpp"
#include "mpi/vendors/vendor.hpp"

namespace collscope::mpi {

struct MpiLibrary {
  /// Asks the library and every back end what they offer.
  MpiLibrary(Catalogue identity, std::unique_ptr<MpiVendor> its_vendor);

  std::unique_ptr<MpiVendor> vendor;
  Catalogue catalogue;
  /// Why the library's own choice is not what it would be without forcing; usually empty.
  std::string changed_default;
};

/// Tells the library's name and family from its version text.
Catalogue identify_library(
    decltype(&MPI_Get_library_version) get_version = MPI_Get_library_version);

}  // namespace collscope::mpi
