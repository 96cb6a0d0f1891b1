// A site file: what a user or an administrator says about a machine. docs/sites.md has the keys.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/launching.hpp"
#include "support/files.hpp"

namespace collscope::config {

inline constexpr int site_format_version = 1;

/// Of a partition or a QoS; 0 for none.
struct JobLimits {
  std::string name;
  int min_nodes = 0;
  int max_nodes = 0;
  std::int64_t max_time_ns = 0;
};

/// A partition's overrides the site's. Zero and empty leave it to detection.
struct NodeShape {
  int cores_per_node = 0;
  int gpus_per_node = 0;
  std::string binding{};
};

struct Partition : JobLimits {
  NodeShape shape{};
  /// A job that names no QoS gets the first that admits it.
  std::vector<JobLimits> qos{};
  std::vector<std::string> submit_flags{};
};

/// How to reach one MPI library. The site's own values serve all, and a library's come on top.
struct LibraryConfig {
  std::string name;
  std::string runner{};
  /// The name of a described launcher, or of a program, or a path.
  std::string launcher{};
  /// For `srun --mpi`.
  std::string plugin{};
  std::vector<std::string> launcher_flags{};
  std::vector<std::string> modules{};
  std::map<std::string, std::string> environment{};
};

struct SiteConfig {
  /// What finds it again: a name, or an absolute path.
  std::string source = "local";
  std::string name = "local";
  /// It was written from public facts, and has not run on its machine.
  bool untested = false;
  LibraryConfig common{};
  /// The default first.
  std::vector<LibraryConfig> libraries{};
  NodeShape shape{};

  /// Those that are shipped, and the site's own.
  std::vector<LauncherConfig> launchers{};
  std::vector<SchedulerConfig> schedulers{};
  /// Empty for SLURM.
  std::string scheduler{};
  std::string account{};
  bool needs_account = false;
  std::string partition{};
  std::string qos{};
  std::vector<Partition> partitions{};
  std::vector<std::string> submit_flags{};
  /// From a switch path such as `top.s0` to a list of hosts.
  std::map<std::string, std::string> network{};

  /// The chosen one; with only its name, if the site file does not describe it.
  Partition chosen_partition() const;
  NodeShape node_shape() const;
  /// Throws InputError if none of that name is described.
  const SchedulerConfig& chosen_scheduler() const;
  bool uses_slurm() const { return scheduler.empty() || scheduler == "slurm"; }
};

/// A path, or a name: the user's own directory is searched first, then the shipped site files.
/// Throws InputError with the place of the mistake.
SiteConfig load_site_config(const std::string& name_or_path);

}  // namespace collscope::config
