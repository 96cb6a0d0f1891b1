// The batch job that this process is in, under any scheduler.
#pragma once

#include <optional>

#include "config/site_config.hpp"

namespace collscope::site {

struct Allocation {
  std::string id;
  std::string node_list;
  /// For each node; 0 where the scheduler does not say. With hyper-threading these are threads.
  std::vector<int> cpus;
  /// These two are 0 if the job did not ask for a number.
  int tasks_per_node = 0;
  int cpus_per_task = 0;
};

/// For a job whose nodes run collscope's agents, as under torchrun. Its `cpus` are cores.
void announce_agents_job(const Allocation& job);
std::optional<Allocation> current_agents_job();

/// Asks for such a job, then the site's scheduler, then SLURM, and then the others that are
/// described.
std::optional<Allocation> current_allocation(const config::SiteConfig& config);

/// From a list with a line for each slot.
Allocation allocation_of_slots(std::string id, std::vector<std::string> slots);

}  // namespace collscope::site
