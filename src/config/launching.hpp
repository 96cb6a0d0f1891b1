// How a site file describes a launcher and a batch scheduler. docs/launchers.md has the keys, and
// configs/launching.json the descriptions that every site starts with.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace collscope::config {

struct LauncherConfig {
  std::string name{};
  /// Empty for the one that comes with the MPI library.
  std::string program{};
  bool untested = false;
  /// It starts ranks only inside a batch job.
  bool needs_allocation = false;
  /// Patterns for the path of a program and what its `--version` prints.
  std::vector<std::string> recognised_by{};
  /// These two are templates over `launcher_fields`.
  std::vector<std::string> arguments{};
  std::vector<std::string> environment{};
  /// Its own words for `core`, `socket`, `numa` and `none`; empty where they are the same.
  std::map<std::string, std::string> bindings{};
  /// If the user has set one of these, the site's binding gives way.
  std::vector<std::string> binding_variables{};
};

inline constexpr const char* launcher_fields =
    "ranks nodes ranks_per_node cpus_per_rank job_cpus binding plugin variable bound even gpus "
    "oversubscribed root in_step hosts";

struct SchedulerConfig {
  std::string name{};
  bool untested = false;
  /// Inside a job, these tell its id and its hosts. The command serves where there is no file.
  std::string job_variable{};
  std::string host_file_variable{};
  std::vector<std::string> list_hosts{};
  /// The file's first line is a node that only runs the job's script.
  bool lists_launch_node = false;

  /// What starts a script's lines of options, and the end of its file name.
  std::string directive{};
  std::string extension{};
  /// Templates over `job_fields`, each for one option.
  std::vector<std::string> options{};
  /// The rest are templates over `command_fields`. The option that waits for a job's end:
  std::string after{};
  std::vector<std::string> submit{};
  /// It judges a job without queueing it; empty if nothing can.
  std::vector<std::string> test{};
  std::vector<std::string> status{};

  /// Regular expressions for lines of output. The first group of each is the id or the state.
  std::string job_id{};
  std::string state{};
  /// What `status` prints for a job that it no longer knows.
  std::string forgotten{};
  /// From its word for a state to ours, in which `$2` stands for the second group.
  std::map<std::string, std::string> states{};
};

inline constexpr const char* job_fields =
    "name nodes ranks ranks_per_node cpus_per_node least_cpus gpus_per_node time minutes "
    "warning_seconds account partition qos dependency log hosts fabric";
inline constexpr const char* command_fields = "options script job user";

}  // namespace collscope::config
