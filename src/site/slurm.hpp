// What SLURM says, through its environment and its commands.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/site_config.hpp"
#include "site/allocation.hpp"

namespace collscope::site {

std::optional<Allocation> current_slurm_job();

/// `4(x2),2` is 4, 4, 2. Throws InputError.
std::vector<int> parse_cpu_counts(const std::string& text);
/// `30`, `2:00:00`, `1-12:00:00`; 0 for `infinite`. Throws InputError.
std::int64_t parse_slurm_time_ns(const std::string& text);
/// Rounds up to whole minutes.
std::string format_slurm_time(std::int64_t time_ns);

/// The lines that one of SLURM's commands prints; nothing if it is missing or fails.
std::optional<std::vector<std::string>> ask_slurm(std::vector<std::string> arguments);

struct SlurmPartitions {
  /// With the limits and the smallest node of each.
  std::vector<config::Partition> all;
  std::string default_name;
};
/// Empty without SLURM.
SlurmPartitions query_partitions();
int query_threads_per_core(const Allocation& job);
/// Those of `srun --mpi`; nothing if srun does not say.
std::optional<std::vector<std::string>> query_mpi_plugins(const fs::path& srun);

}  // namespace collscope::site
