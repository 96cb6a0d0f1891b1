#include "site/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "model/simulation.hpp"

namespace collscope::site {
namespace {

class CommandWriter {
 public:
  CommandWriter(const Site& site, const Library& library, const LaunchRequest& request)
      : site_(site),
        library_(library),
        request_(request),
        ranks_(std::to_string(request.shape.ranks)),
        per_node_(site.ranks_per_node(request.shape)),
        oversubscribed_(site.oversubscribes(request.shape)) {}

  host::Command write() {
    const Launcher& launcher = library_.launcher;
    command_.environment = library_.environment;
    std::ranges::copy(request_.environment, std::back_inserter(command_.environment));
    if (request_.uses_gpus)
      command_.environment.push_back(fmt::format("{}=1", device_launch_variable));
    if (oversubscribed_ && library_.catalogue.family == LibraryFamily::openmpi) {
      command_.environment.emplace_back("OMPI_MCA_mpi_yield_when_idle=1");
    }
    add({launcher.path.empty() ? launcher.name : launcher.path.string()});
    if (launcher.kind == Launcher::Kind::open_mpi) add_open_mpi_flags();
    if (launcher.kind == Launcher::Kind::hydra) add_hydra_flags();
    if (launcher.kind == Launcher::Kind::srun) add_srun_flags();
    add(launcher.flags);
    launcher.kind == Launcher::Kind::simulator ? describe_simulation()
                                               : add({library_.runner.string()});
    add(request_.arguments);
    return command_;
  }

 private:
  void add(const std::vector<std::string>& words) {
    command_.arguments.insert(command_.arguments.end(), words.begin(), words.end());
  }

  // Empty where the user's environment already tells the launcher, through `variable`.
  std::string binding(const char* variable) const {
    if (!request_.binding.empty()) return request_.binding;
    if (host::environment_variable(variable)) return "";
    const bool is_srun = library_.launcher.kind == Launcher::Kind::srun;
    std::string described = site_.config.node_shape().binding;
    const bool is_one_core =
        described.empty() || described == "core" || described.starts_with("map_cpu");
    if (oversubscribed_ || (request_.uses_gpus && is_one_core)) return "none";
    if (!described.empty() && (is_srun || described.find(':') == std::string::npos)) {
      return described;
    }
    return site_.may_bind || is_srun ? "core" : "none";
  }

  void describe_simulation() {
    command_.environment.push_back(fmt::format("{}={}", simulated_ranks_variable, ranks_));
    command_.environment.push_back(fmt::format("{}={}", simulated_ranks_per_node_variable,
                                               std::max(request_.shape.ranks_per_node, 1)));
  }

  void add_open_mpi_flags() {
    if (geteuid() == 0) add({"--allow-run-as-root"});
    add({"-n", ranks_});
    if (per_node_ > 0) add({"--map-by", fmt::format("ppr:{}:node", per_node_)});
    if (oversubscribed_) add({"--oversubscribe"});
    const bool is_older = library_.catalogue.library.starts_with("Open MPI 4");
    const std::string to = binding(is_older ? "OMPI_MCA_hwloc_base_binding_policy"
                                            : "PRTE_MCA_hwloc_default_binding_policy");
    if (!to.empty()) {
      add({"--bind-to", oversubscribed_ && to != "none" ? to + ":overload-allowed" : to});
    }
    // mpirun takes a job's tasks as its slots, and `salloc -N 4` asks for one on each node.
    if (site_.job) {
      command_.environment.push_back(
          "SLURM_TASKS_PER_NODE=" +
          host::environment_variable("SLURM_JOB_CPUS_PER_NODE").value_or(""));
    }
    // It passes OMPI_* to other nodes by itself, and nothing else.
    if (site_.nodes == 1 && !site_.job) return;
    std::set<std::string> names;
    for (const auto& [name, value] : host::recordable_environment()) names.insert(name);
    for (const std::string& variable : command_.environment) {
      const std::string name = variable.substr(0, variable.find('='));
      names.insert(name);
      if (name == variable) names.erase(name);  // a module unsets it
    }
    for (const std::string& name : names) {
      if (!name.starts_with("OMPI_") && !name.starts_with("SLURM_") && !name.starts_with('_')) {
        add({"-x", name});
      }
    }
  }

  void add_hydra_flags() {
    add({"-n", ranks_});
    if (per_node_ > 0) add({"-ppn", std::to_string(per_node_)});
    if (library_.catalogue.family == LibraryFamily::intelmpi) {
      const std::string to = binding("I_MPI_PIN_DOMAIN");
      if (!to.empty()) {
        command_.environment.push_back(to == "none" ? "I_MPI_PIN=0" : "I_MPI_PIN_DOMAIN=" + to);
      }
    } else if (const std::string to = binding("HYDRA_BINDING"); !to.empty()) {
      add({"-bind-to", to});
    }
  }

  void add_srun_flags() {
    if (!library_.launcher.plugin.empty()) add({"--mpi=" + library_.launcher.plugin});
    if (per_node_ > 0) {
      add({fmt::format("--nodes={}", site_.nodes_for(request_.shape)),
           fmt::format("--ntasks-per-node={}", per_node_)});
    }
    add({"--ntasks=" + ranks_, "--kill-on-bad-exit=1", "--export=ALL"});
    if (oversubscribed_) add({"--overcommit"});
    // An interactive shell is itself a step, which would keep ours waiting.
    if (host::environment_variable("SLURM_STEP_ID")) add({"--overlap"});
    const std::map<std::string, std::string> spellings{
        {"core", "cores"}, {"socket", "sockets"}, {"numa", "ldoms"}};
    if (const std::string to = binding("SLURM_CPU_BIND"); !to.empty()) {
      add({"--cpu-bind=" + (spellings.contains(to) ? spellings.at(to) : to)});
    }
  }

  const Site& site_;
  const Library& library_;
  const LaunchRequest& request_;
  std::string ranks_;
  int per_node_;
  bool oversubscribed_;
  host::Command command_;
};

}  // namespace

host::Command launcher_command(const Site& site, const Library& library,
                               const LaunchRequest& request) {
  return CommandWriter(site, library, request).write();
}

std::string describe_command(const Library& library, host::Command command) {
  command.environment.erase(command.environment.begin(),
                            command.environment.begin() + std::ssize(library.environment));
  return host::to_shell_text(command);
}

}  // namespace collscope::site
