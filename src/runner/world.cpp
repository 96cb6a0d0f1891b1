#include "runner/world.hpp"

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "driver/by_hand.hpp"
#include "host/environment.hpp"
#include "support/text.hpp"

namespace collscope::runner {

void warn_of_foreign_launcher() {
  if (!host::environment_variable("OMPI_COMM_WORLD_SIZE")) return;
  const Catalogue library = backend::runtime().identify();
  if (library.family == LibraryFamily::openmpi || library.family == LibraryFamily::other) return;
  spdlog::warn("this runner is built with {}, and Open MPI's launcher started it; its own is {}",
               library.library, library.launcher);
}

void require_one_world(backend::Bootstrap& bootstrap) {
  if (bootstrap.team().size() > 1 || bootstrap.team().is_simulated()) return;
  const Catalogue& catalogue = bootstrap.catalogue();
  const auto refuse_if_several = [&](const char* variable, const std::string& starter,
                                     const std::string& remedy) {
    const std::string ranks = host::environment_variable(variable).value_or("1");
    if (ranks == "1") return;
    throw InputError(fmt::format(
        "this runner is built with {}, and {} started it as {} separate jobs of one rank; {}",
        catalogue.library, starter, ranks, remedy));
  };
  const std::string own_launcher = "start it with " + catalogue.launcher;
  refuse_if_several("OMPI_COMM_WORLD_SIZE", "Open MPI's launcher", own_launcher);
  // Hydra and Open MPI's launcher start their helpers through srun, and leave its variables set.
  if (host::environment_variable("MPI_LOCALNRANKS")) {
    return refuse_if_several("PMI_SIZE", "MPICH's launcher", own_launcher);
  }
  if (host::environment_variable("OMPI_COMM_WORLD_SIZE")) return;
  refuse_if_several(
      "SLURM_STEP_NUM_TASKS", "srun",
      fmt::format(
          R"(its MPI plug-in is the wrong one, so try --mpi={0} (in a site, "plugin": "{0}"))",
          catalogue.family == LibraryFamily::openmpi ? "pmix" : "pmi2"));
}

void require_allocation(backend::Bootstrap& bootstrap, site::JobShape allocation) {
  if (driver::fits(allocation, bootstrap.placement())) return;
  throw InputError(fmt::format(
      "asked for {}, but the launcher started {} on {}; check that it belongs to {}",
      describe(allocation), support::plural(bootstrap.team().size(), "rank"),
      support::plural(bootstrap.placement().nodes(), "node"), bootstrap.catalogue().library));
}

}  // namespace collscope::runner
