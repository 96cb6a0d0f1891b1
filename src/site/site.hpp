// The machine as this process finds it: a site file, completed by detection.
#pragma once

#include "site/library.hpp"
#include "site/slurm.hpp"
#include "support/json_file.hpp"

namespace collscope::site {

/// How many ranks a launch has, and how they are spread.
struct JobShape {
  int ranks = 0;
  /// 0 leaves it to the site.
  int ranks_per_node = 0;

  static JobShape of(const Call& call) { return {call.world_ranks(), call.ranks_per_node}; }
  auto operator<=>(const JobShape&) const = default;
};

/// `8 ranks`, `8 ranks on 2 nodes`.
std::string describe(JobShape shape);

struct Site {
  config::SiteConfig config;
  std::string host;
  /// Those that the experiment uses.
  std::vector<Library> libraries;
  /// Those that may be used on the smallest node, and on all nodes together.
  int cores = 1;
  std::int64_t total_cores = 1;
  /// More than 1 inside a batch system's allocation, or with a default host file.
  int nodes = 1;
  /// False where binding ranks to cores would take them outside this process's own binding.
  bool may_bind = true;
  std::optional<Allocation> job;
  /// The processors that the job has on its smallest node, as its scheduler counts them, or 0.
  int job_cpus = 0;
  /// The figures above describe the partition that jobs are to be sent to, and not this machine.
  bool is_queue = false;
  /// Nothing describes the queue's nodes, so `cores` are this machine's.
  bool guesses_cores = false;

  /// For a rank count that the experiment leaves to the site: the nodes that its run has had so
  /// far.
  std::map<int, int> pinned_nodes;

  const Library& library(const std::string& name) const;
  int nodes_for(JobShape shape) const;
  /// The most on any of those nodes; 0 where the launcher decides.
  int ranks_per_node(JobShape shape) const;
  bool oversubscribes(JobShape shape) const;
  /// One per core, and at least two.
  int default_ranks() const;
  /// Throws unless every library can be launched from here, now.
  void require_launchable() const;
};

/// From `--site`, else COLLSCOPE_SITE, else `fallback`. Throws InputError.
config::SiteConfig choose_site_config(const std::string& flag, const char* fallback = "local");

/// Throws InputError if the modulefile of a deployed tuning is loaded.
void require_no_tuning_module();

/// With no library named, it loads the default one. `for_queue` describes the partition, even
/// inside an allocation. `named_hosts` counts those that the user has listed for the launcher.
/// Throws InputError for an unknown library, and MachineError.
Site detect_site(config::SiteConfig config, const std::vector<std::string>& libraries,
                 bool for_queue = false, int named_hosts = 0);

/// For the manifest, without private values.
support::Json to_json(const Site& site);

struct SiteRecord {
  /// What finds the site file again.
  std::string source;
  std::string partition;
  /// From host to switch path, by the network map.
  std::map<std::string, std::string> switch_paths{};
};
SiteRecord parse_site_record(const support::Json& json);
/// Gives each host's switch path from a site file's `network`.
std::map<std::string, std::string> switch_paths_of(
    const std::map<std::string, std::string>& network);

}  // namespace collscope::site
