#include "mpi/bootstrap/library.hpp"

#include <fmt/format.h>

#include "backend/backend.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace collscope::mpi {
namespace {

// What follows `label`, up to one of the `ends`.
std::string after(const std::string& text, std::string_view label, const char* ends) {
  const auto at = text.find(label);
  if (at == std::string::npos) return "";
  const std::string rest(support::trim(std::string_view(text).substr(at + label.size())));
  return rest.substr(0, rest.find_first_of(ends));
}

}  // namespace

Catalogue identify_library(decltype(&MPI_Get_library_version) get_version) {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> buffer{};
  int length = 0;
  get_version(buffer.data(), &length);
  const std::string text = buffer.data();

  struct Signature {
    LibraryFamily family;
    const char* name;
    const char* before_version;
  };
  constexpr std::array<Signature, 6> signatures{{
      {LibraryFamily::openmpi, "Open MPI", "Open MPI v"},
      {LibraryFamily::intelmpi, "Intel MPI", "Intel(R) MPI Library"},
      {LibraryFamily::craympich, "Cray MPICH", "CRAY MPICH version"},
      // From 3.0 on, it has MPICH's variables and selection tree. MVAPICH2 has neither.
      {LibraryFamily::mpich, "MVAPICH", "MVAPICH Version:"},
      {LibraryFamily::mpich, "MPICH", "MPICH Version:"},
      {LibraryFamily::simgrid, "SimGrid", "SMPI Version"},
  }};
  Catalogue catalogue;
  catalogue.library = support::split(text, '\n')[0];
  for (const Signature& signature : signatures) {
    const std::string version = after(text, signature.before_version, ", \n");
    if (version.empty()) continue;
    catalogue.family = signature.family;
    catalogue.library = fmt::format("{} {}", signature.name, version);
    break;
  }
  catalogue.build = fmt::format("{:016x}", support::hash_of(text));
  catalogue.device = after(text, "PICH Device:", "\n");
  catalogue.launcher = COLLSCOPE_MPIRUN;
  return catalogue;
}

MpiLibrary::MpiLibrary(Catalogue identity, std::unique_ptr<MpiVendor> its_vendor)
    : vendor(std::move(its_vendor)), catalogue(std::move(identity)) {
  for (const Collective collective : all_collectives) {
    catalogue.entries.push_back({collective, default_algorithm, "the library's own choice"});
  }
  vendor->describe(catalogue);
  backend::add_backend_entries(catalogue);
}

}  // namespace collscope::mpi
