// The start and end of a real MPI library.
#include <cstdlib>

#include "backend/gpu_library.hpp"
#include "host/environment.hpp"
#include "host/process.hpp"
#include "mpi/conformance/program.hpp"
#include "mpi/executors/library_backend.hpp"
#include "mpi/onesided/offloads.hpp"
#include "mpi/runtime/cuda_awareness.hpp"
#include "mpi/runtime/real_bootstrap.hpp"
#include "mpi/vendors/open_mpi_start.hpp"

namespace collscope::mpi {
namespace {

// Libraries read their environment once, and the loader before that.
void restart_with(const std::map<std::string, std::string>& needed) {
  bool is_changed = false;
  for (const auto& [name, value] : needed) {
    is_changed = is_changed || host::environment_variable(name.c_str()) != value;
    setenv(name.c_str(), value.c_str(), 1);
  }
  if (is_changed) host::restart_program();
}

std::unique_ptr<MpiVendor> make_vendor(const Catalogue& identity) {
  if (identity.family == LibraryFamily::openmpi) return make_open_mpi_vendor();
  if (identity.family == LibraryFamily::mpich) return make_mpich_vendor(identity.device);
  if (identity.family == LibraryFamily::intelmpi) return make_intel_mpi_vendor();
  if (identity.family == LibraryFamily::craympich) return make_cray_mpich_vendor();
  return std::make_unique<MpiVendor>();
}

// Owns MPI itself.
struct Session : MpiLibrary {
  Session(const Catalogue& identity, backend::Runtime::Purpose purpose)
      : MpiLibrary(identity, make_vendor(identity)) {
    // The conflict is kept in the environment, since it must outlast a restart.
    constexpr const char* conflict = "COLLSCOPE_FORCING_CONFLICT";
    std::map<std::string, std::string> needed;
    if (purpose == backend::Runtime::Purpose::observing) needed = vendor->observing_environment();
    // A launch that tries a file has been given just the variables that it is to have.
    if (purpose != backend::Runtime::Purpose::timing &&
        !host::environment_variable(proving_variable)) {
      for (const std::string& variable : catalogue.forcing_environment) {
        const auto equals = variable.find('=');
        needed[variable.substr(0, equals)] = variable.substr(equals + 1);
      }
      if (!catalogue.forcing_changes_default.empty()) {
        needed[conflict] = catalogue.forcing_changes_default;
      }
    }
    const bool uses_gpus = host::environment_variable(device_launch_variable).has_value();
    if (uses_gpus) needed.merge(device_environment(catalogue.family));
    restart_with(needed);
    if (const std::optional<int> local_rank = uses_gpus ? launchers_local_rank() : std::nullopt) {
      backend::choose_gpu_early(*local_rank);
    }
    changed_default = host::environment_variable(conflict).value_or("");
    if (!start_shmem()) MPI_Init(nullptr, nullptr);
  }

  ~Session() {
    vendor.reset();  // Open MPI 4.1 crashes if the tool interface outlives MPI
    end_shmem();
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) MPI_Finalize();
  }
};

class MpiRuntime final : public backend::Runtime {
 public:
  Catalogue identify() const override { return identify_library(); }

  Catalogue catalogue() const override {
    const Catalogue identity = identify();
    MpiLibrary library(identity, make_vendor(identity));
    library.catalogue.selection_tree = library.vendor->selection_tree();
    return library.catalogue;
  }

  std::unique_ptr<backend::Bootstrap> start(Purpose purpose) const override {
    const Catalogue identity = identify();
    if (identity.library.starts_with("Open MPI 4")) register_transports_early();
    auto session = std::make_shared<Session>(identity, purpose);
    return std::make_unique<RealBootstrap>(std::move(session), std::make_unique<MpiTeam>());
  }

  int run_conformance(const std::string& directory) const override {
    return conformance::run_conformance_program(directory);
  }
};

std::unique_ptr<backend::Backend> open_onesided(backend::Bootstrap& bootstrap,
                                                backend::GpuLibrary* /*gpu*/) {
  auto& real = dynamic_cast<RealBootstrap&>(bootstrap);
  return make_offloads(real.channel({}, {}), real.placement(), real.helpers());
}

const backend::BackendRegistration library_backend("library", library_entries,
                                                   open_library_backend);
const backend::BackendRegistration onesided_backend("onesided", offload_entries, open_onesided);

}  // namespace
}  // namespace collscope::mpi

const collscope::backend::Runtime& collscope::backend::runtime() {
  static const mpi::MpiRuntime only;
  return only;
}
