#include "runner/modes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "driver/by_hand.hpp"
#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "host/system_info.hpp"
#include "results/overview.hpp"
#include "runner/agreement.hpp"
#include "runner/fabric_launch.hpp"
#include "runner/launch.hpp"
#include "runner/replay_executor.hpp"
#include "site/runner_protocol.hpp"
#include "support/exit_code.hpp"
#include "support/shared_library.hpp"
#include "support/units.hpp"

namespace collscope::runner {
namespace {

using backend::Bootstrap;
using Purpose = backend::Runtime::Purpose;

// Before MPI starts, which may abort under such a launcher, or work if it speaks PMIx.
void warn_of_foreign_launcher() {
  if (!host::environment_variable("OMPI_COMM_WORLD_SIZE")) return;
  const Catalogue library = backend::runtime().identify();
  if (library.family == LibraryFamily::openmpi || library.family == LibraryFamily::other ||
      library.family == LibraryFamily::gloo) {
    return;
  }
  spdlog::warn("this runner is built with {}, and Open MPI's launcher started it; its own is {}",
               library.library, library.launcher);
}

// Throws InputError if this rank is one of several that each believe themselves alone, as under
// another library's launcher or the wrong SLURM plug-in.
void require_one_world(Bootstrap& bootstrap) {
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

int run_one_rank(Purpose purpose, int offset, const std::function<int(Bootstrap&)>& work) {
  const std::unique_ptr<Bootstrap> started = backend::runtime().start(purpose);
  Bootstrap& bootstrap = *started;
  catch_stop_signals();
  try {
    agree_on(bootstrap.team(), [&] { require_one_world(bootstrap); });
    return work(bootstrap);
  } catch (const AgreedFailure& failure) {
    if (bootstrap.team().rank() == 0) spdlog::error("{}", failure.what());
    return offset + failure.exit_code;
  } catch (const std::exception& error) {
    spdlog::error("rank {}: {}", bootstrap.team().rank(), error.what());
    bootstrap.abort(driver::exit_code_for(error));
    return driver::exit_code_for(error);
  }
}

// `offset` is added to the exit code of an orderly stop.
int on_all_ranks(Purpose purpose, int offset, const std::function<int(Bootstrap&)>& work) {
  warn_of_foreign_launcher();
  return backend::runtime().run_ranks([&] { return run_one_rank(purpose, offset, work); },
                                      offset + support::exit_failed);
}

// Ranks that spin while they share a core take a time slice for every message.
void yield_if_oversubscribed() {
  const auto local_ranks = host::environment_variable("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (local_ranks && support::parse_integer(*local_ranks) > host::detect_cpus().machine_cores) {
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
  }
}

site::Site site_of(Bootstrap& bootstrap) {
  constexpr std::string_view prefix = "collscope-runner-";
  const fs::path runner = fs::read_symlink("/proc/self/exe");
  const std::string file = runner.filename().string();
  site::Site site;
  site.host = host::detect_system().host;
  site.libraries = {{file.starts_with(prefix) ? file.substr(prefix.size())
                                              : name_of(bootstrap.catalogue().family),
                     runner,
                     {},
                     bootstrap.catalogue()}};
  site.cores = host::detect_cpus().machine_cores;
  site.nodes = bootstrap.placement().nodes();
  site.total_cores = std::int64_t{site.cores} * site.nodes;
  return site;
}

// All this must be settled before MPI starts. Mistakes are left for rank 0 to report, once.
Purpose prepare_by_hand(const driver::ExperimentArguments& arguments) {
  try {
    const config::Experiment experiment = arguments.read();
    driver::apply_settings_by_hand(experiment, [] { return backend::runtime().catalogue(); });
    if (std::ranges::count(experiment.values(&Call::memory), Memory::device) > 0) {
      setenv(device_launch_variable, "1", 1);
    }
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
      const std::string ranks = host::environment_variable(name).value_or("1");
      if (support::parse_integer(ranks) > experiment.method.traffic_ranks)
        setenv(large_launch_variable, "1", 1);
    }
    const auto may_force = [](const std::string& pattern) {
      return pattern.find_first_of("mM*?[") == 0;
    };
    const auto is_tuned = [](const config::SettingAxis& axis) {
      return axis.name.starts_with("OMPI_MCA_coll_tuned_");
    };
    const bool forces = std::ranges::any_of(experiment.algorithms, may_force) ||
                        std::ranges::any_of(experiment.settings, is_tuned);
    return forces ? Purpose::timing_with_forcing : Purpose::timing;
  } catch (const InputError&) {
    return Purpose::timing;
  }
}

}  // namespace

int run_ordered_launch(const fs::path& launch, bool observes) {
  const Purpose purpose = observes ? Purpose::observing : Purpose::timing;
  return on_all_ranks(purpose, support::ordered_exit_offset, [&](Bootstrap& bootstrap) {
    const LaunchResult result = run_launch(bootstrap, results::LaunchDirectory(launch), observes);
    if (result.missing_gpu) {
      throw AgreedFailure(*result.missing_gpu,
                          support::ordered_exit_without_gpu - support::ordered_exit_offset);
    }
    // Failed cases are in the index. A failing exit would only make mpirun slow and noisy.
    return support::exit_done;
  });
}

int run_ordered_fabric_launch(const fs::path& launch) {
  return on_all_ranks(Purpose::timing, support::ordered_exit_offset, [&](Bootstrap& bootstrap) {
    run_fabric_launch(bootstrap, results::LaunchDirectory(launch));
    return support::exit_done;
  });
}

int run_ordered_replay(const fs::path& order) {
  return on_all_ranks(Purpose::timing, 0,
                      [&](Bootstrap& bootstrap) { return perform_script(bootstrap, order); });
}

int run_by_hand(const driver::ExperimentArguments& arguments, const fs::path& out, bool observes,
                results::Display display) {
  yield_if_oversubscribed();
  const Purpose for_timing = prepare_by_hand(arguments);
  const Purpose purpose = observes ? Purpose::observing : for_timing;
  return on_all_ranks(purpose, 0, [&](Bootstrap& bootstrap) {
    measure::Team& team = bootstrap.team();
    const results::RunDirectory run(out);
    fs::path launch;
    agree_on(team, [&] {
      if (team.rank() != 0) return;
      launch = driver::order_launch_by_hand(arguments.read(), site_of(bootstrap),
                                            bootstrap.placement(), observes, run)
                   .path();
    });
    const LaunchResult result = run_launch(bootstrap, results::LaunchDirectory(launch), observes);
    agree_on(team, [&] {
      if (team.rank() != 0) return;
      const results::Summary summary = results::summarise(run);
      for (const std::string& warning : summary.warnings) spdlog::warn("{}", warning);
      results::write_summary_csv(run, summary);
      fmt::print("{}", render(summary, display));
      std::fflush(stdout);
    });
    if (result.missing_gpu) throw AgreedFailure(*result.missing_gpu, support::exit_stopped);
    return result.has_failure ? support::exit_failed : support::exit_done;
  });
}

int print_catalogue() {
  fmt::print("{}", site::to_json(backend::runtime().catalogue()));
  return support::exit_done;
}

int find_function(const std::string& file, const std::string& symbol) {
  try {
    support::find_symbol(file, symbol);
  } catch (const InputError& error) {
    fmt::print("{}\n", error.what());
    return support::exit_bad_input;
  }
  return support::exit_done;
}

int print_probe(const std::vector<std::string>& variables) {
  return on_all_ranks(Purpose::timing, 0, [&](Bootstrap& bootstrap) {
    site::Probe probe{bootstrap.team().size(),
                      bootstrap.team().gather(host::format_cpu_list(host::detect_cpus().threads))};
    for (const std::string& name : variables) {
      probe.read_back[name] =
          bootstrap.read_back(name, host::environment_variable(name.c_str()).value_or(""));
    }
    if (bootstrap.team().rank() == 0) fmt::print("{}", to_json(probe));
    std::fflush(stdout);
    // No watchdog follows a probe, and MPICH 4.0 can hang in MPI_Finalize over UCX's TCP.
    alarm(1);
    return support::exit_done;
  });
}

}  // namespace collscope::runner
