#include "site/site.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <spdlog/spdlog.h>

#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "host/system_info.hpp"
#include "support/host_list.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::site {
namespace {

constexpr const char* gloo_library = "gloo";

int divided_up(std::int64_t total, std::int64_t parts) {
  return static_cast<int>((total + parts - 1) / parts);
}

// The nodes that mpirun will find by itself.
int nodes_in_host_files() {
  std::set<std::string> hosts;
  for (const char* name :
       {"OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile", "HYDRA_HOST_FILE"}) {
    const std::string file =
        support::read_file(host::environment_variable(name).value_or("")).value_or("");
    for (const std::string& line : support::split(file, '\n')) {
      hosts.insert(line.substr(0, line.find_first_of(" \t#:")));
    }
  }
  hosts.erase("");
  return std::max(1, static_cast<int>(hosts.size()));
}

// `openmpi`, `Open MPI` and `open-mpi` are one name.
std::string squeezed(const std::string& name) {
  std::string text = support::to_lower(name);
  std::erase_if(text, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  return text;
}

std::vector<Library> load_libraries(const config::SiteConfig& config,
                                    const std::vector<std::string>& wanted) {
  const std::vector<config::LibraryConfig> available = available_libraries(config);
  if (available.empty()) {
    throw MachineError(fmt::format(
        "there is no collscope-runner in {}; build collscope with an MPI library or SimGrid, "
        "and install all its programs",
        host::program_directory().string()));
  }
  if (wanted.empty() && current_agents_job()) return load_libraries(config, {gloo_library});
  if (wanted.empty() && !config.libraries.empty() &&
      config.libraries.front().name != available.front().name) {
    spdlog::warn("site {} prefers {}, which has no runner here; using {}", config.name,
                 config.libraries.front().name, available.front().name);
  }
  if (wanted.empty()) return {load_library(available.front(), config)};
  std::vector<std::string> names;
  names.reserve(available.size());
  for (const config::LibraryConfig& library : available) names.push_back(library.name);
  std::vector<Library> libraries;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(names, squeezed(name), squeezed);
    if (found == names.end() && squeezed(name) == name_of(LibraryFamily::simgrid)) {
      throw InputError(
          "libraries: this collscope is built without SimGrid; install it (in Debian, "
          "libsimgrid-dev), and rebuild");
    }
    if (found == names.end() && squeezed(name) == gloo_library) {
      throw InputError(
          "libraries: this collscope is built without Gloo; install it (in Debian, libgloo-dev) or "
          "give CMake -DCOLLSCOPE_GLOO=ON, and rebuild");
    }
    if (found == names.end()) {
      throw InputError(fmt::format(
          "libraries: there is no runner for \"{}\"; {} (to build one, install the library or name "
          "its mpicc in -DCOLLSCOPE_MPI)",
          name, support::suggest(name, names)));
    }
    if (std::ranges::count(libraries, *found, &Library::name) > 0) continue;
    libraries.push_back(load_library(available[found - names.begin()], config));
  }
  return libraries;
}

void measure_job(Site& site, Allocation job) {
  const int described = site.config.node_shape().cores_per_node;
  const int threads =
      described > 0 || current_agents_job() || !current_slurm_job() || job.cpus.front() == 0
          ? 1
          : query_threads_per_core(job);
  // Each task then needs that many of the job's processors.
  if (job.cpus_per_task > 1 && job.tasks_per_node == 0) {
    job.tasks_per_node = std::max(std::ranges::min(job.cpus) / job.cpus_per_task, 1);
  }
  site.job_cpus = std::ranges::min(job.cpus);
  for (int& cpus : job.cpus) {
    if (cpus == 0) cpus = std::max(site.cores, job.tasks_per_node);
    cpus = described > 0 ? std::min(cpus, described) : std::max(cpus / threads, 1);
  }
  site.nodes = static_cast<int>(job.cpus.size());
  site.cores = std::ranges::min(job.cpus);
  site.total_cores = std::accumulate(job.cpus.begin(), job.cpus.end(), std::int64_t{0});
  site.job = std::move(job);
}

// What the site file does not say of its partition, SLURM may.
void measure_queue(Site& site) {
  config::SiteConfig& config = site.config;
  site.guesses_cores = config.node_shape().cores_per_node == 0;
  if (site.guesses_cores && config.uses_slurm()) {
    const SlurmPartitions found = query_partitions();
    const auto known = std::ranges::find(
        found.all, config.partition.empty() ? found.default_name : config.partition,
        &config::Partition::name);
    site.guesses_cores = known == found.all.end();
    if (!site.guesses_cores) site.cores = known->shape.cores_per_node;
  }
  site.is_queue = true;
  site.may_bind = true;
  site.nodes = support::max_ranks;
  site.total_cores = std::int64_t{site.cores} * site.nodes;
}

}  // namespace

std::string describe(JobShape shape) {
  const auto [ranks, per_node] = shape;
  return support::plural(ranks, "rank") +
         (per_node > 0 ? " on " + support::plural(ranks / per_node, "node") : "");
}

const Library& Site::library(const std::string& name) const {
  const auto found = std::ranges::find(libraries, name, &Library::name);
  return found != libraries.end() ? *found : libraries.front();
}

int Site::nodes_for(JobShape shape) const {
  if (shape.ranks_per_node > 0) return shape.ranks / shape.ranks_per_node;
  if (pinned_nodes.contains(shape.ranks)) return pinned_nodes.at(shape.ranks);
  const int slots = job && job->tasks_per_node > 0 ? job->tasks_per_node : cores;
  return std::min(nodes, divided_up(shape.ranks, slots));
}

int Site::ranks_per_node(JobShape shape) const {
  if (shape.ranks_per_node > 0) return shape.ranks_per_node;
  const bool has_equal_nodes = (job || is_queue) && total_cores == std::int64_t{cores} * nodes;
  return has_equal_nodes || pinned_nodes.contains(shape.ranks)
             ? divided_up(shape.ranks, nodes_for(shape))
             : 0;
}

bool Site::oversubscribes(JobShape shape) const {
  if (guesses_cores) return false;
  const int per_node = ranks_per_node(shape);
  return per_node > 0 ? per_node > cores : shape.ranks > total_cores;
}

int Site::default_ranks() const {
  if (job && job->tasks_per_node > 0) return std::max(2, job->tasks_per_node * nodes);
  return std::max(2, is_queue ? cores : static_cast<int>(total_cores));
}

void Site::require_launchable() const {
  for (const Library& library : libraries) library.require_launcher();
  const auto simulates = [](const Library& library) { return library.catalogue.is_simulated(); };
  if (!is_queue || std::ranges::all_of(libraries, simulates)) return;
  throw MachineError(fmt::format(
      "site {} launches with {}, and this is not an allocation; run this inside {}, or use "
      "`collscope submit` (to finish a run, `collscope resume --submit`)",
      config.name, libraries.front().launcher.name, config.uses_slurm() ? "salloc" : "a job"));
}

config::SiteConfig choose_site_config(const std::string& flag, const char* fallback) {
  const std::string chosen =
      flag.empty() ? host::environment_variable("COLLSCOPE_SITE").value_or("") : flag;
  return config::load_site_config(chosen.empty() ? fallback : chosen);
}

void require_no_tuning_module() {
  if (const auto name = host::environment_variable(module_variable)) {
    throw InputError(fmt::format(
        "a tuning is loaded, which would replace the calls that are to be measured; run `module "
        "unload {}` first",
        *name));
  }
}

Site detect_site(config::SiteConfig config, const std::vector<std::string>& libraries,
                 bool for_queue, int named_hosts) {
  require_no_tuning_module();
  const host::Cpus cpus = host::detect_cpus();
  const int described = config.node_shape().cores_per_node;
  Site site;
  site.libraries = load_libraries(config, libraries);
  site.config = std::move(config);
  site.host = host::detect_system().host;
  site.cores = described > 0 ? described : cpus.cores;
  site.may_bind = cpus.cores == cpus.machine_cores;
  site.nodes = std::max(nodes_in_host_files(), named_hosts);
  site.total_cores = std::int64_t{site.cores} * site.nodes;
  const std::optional<Allocation> job = current_allocation(site.config);
  if (job && !for_queue) {
    measure_job(site, *job);
  } else if (for_queue || site.libraries.front().launcher.description.needs_allocation) {
    measure_queue(site);
  } else if (site.nodes == 1) {
    for (Library& library : site.libraries) {
      const auto is_usual = [](const std::string& flag) {
        return flag.find("mca") == flag.npos && flag.find("host") == flag.npos && flag != "-H";
      };
      if (!std::ranges::all_of(library.launcher.flags, is_usual)) continue;
      std::ranges::copy(library.catalogue.local_environment,
                        std::back_inserter(library.environment));
    }
  }
  return site;
}

support::Json to_json(const Site& site) {
  support::Json libraries = support::Json::object();
  for (const Library& library : site.libraries) {
    libraries[library.name] = {{"runner", library.runner.string()},
                               {"launcher", library.launcher.path.string()},
                               {"plugin", library.launcher.plugin}};
  }
  return support::Json({{"name", site.config.name},
                        {"source", site.config.source},
                        {"host", site.host},
                        {"libraries", libraries},
                        {"partition", site.config.partition},
                        {"cores", site.cores},
                        {"nodes", site.is_queue ? support::Json() : support::Json(site.nodes)},
                        {"network", site.config.network}});
}

SiteRecord parse_site_record(const support::Json& json) {
  return {json.value("source", "local"), json.value("partition", ""),
          switch_paths_of(json.value("network", std::map<std::string, std::string>{}))};
}

std::map<std::string, std::string> switch_paths_of(
    const std::map<std::string, std::string>& network) {
  std::map<std::string, std::string> paths;
  for (const auto& [path, hosts] : network) {
    for (const std::string& host : support::expand_host_list(hosts))
      paths[host] = fmt::format("{}.{}", path, host);
  }
  return paths;
}

}  // namespace collscope::site
