#include "simgrid/machine.hpp"

#include <algorithm>
#include <numeric>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/environment.hpp"
#include "model/simulation.hpp"
#include "results/run_directory.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "topology/network.hpp"

namespace collscope::simulation {
namespace {

// Where the largest launch of a run was.
topology::Network network_of_run(const fs::path& directory) {
  const results::RunDirectory run(directory);
  run.read_manifest();
  results::RankLocations largest;
  for (const results::LaunchDirectory& launch : run.launches()) {
    const int ranks = fs::exists(launch.metadata()) ? launch.read_order().ranks : 0;
    if (ranks > std::ssize(largest.nodes)) largest = launch.read_rank_locations(ranks);
  }
  if (largest.nodes.empty() || std::ranges::count(largest.switch_paths, "") > 0) {
    throw InputError(
        fmt::format("{} does not say which switches its nodes were under; give the groups, as in "
                    "\"placement=8x2 9x7\"",
                    directory.string()));
  }
  const Placement placement(largest.nodes);
  std::vector<std::string> hosts;
  std::map<std::string, std::string> addresses;
  for (int node = 0; node < placement.nodes(); ++node) {
    const int rank = placement.members(node).front();
    addresses[hosts.emplace_back(largest.hosts[rank])] = largest.switch_paths[rank];
  }
  return topology::place_ranks(placement, hosts,
                               topology::topology_of_addresses(addresses, directory));
}

// A smaller job has the first nodes of the real one.
std::vector<int> groups_of_nodes(const std::string& placement, int nodes, int ranks_per_node) {
  const topology::Network network = support::at_place("placement", [&] {
    return placement.starts_with('/') ? network_of_run(placement)
                                      : topology::network_of_groups(placement, ranks_per_node);
  });
  std::vector<int> groups = network.groups().domain_of_node;
  if (std::ssize(groups) < nodes) {
    throw InputError(fmt::format("the placement has {}, and the job needs {}; give a larger one",
                                 support::plural(std::ssize(groups), "node"), nodes));
  }
  groups.resize(nodes);
  return groups;
}

// Each real group gets groups of the platform to itself, as many as its nodes fill.
std::vector<int> scatter_over(const Platform& platform, const std::vector<int>& groups) {
  const int width = platform.hosts_per_group();
  if (width == 0) {
    throw InputError(
        fmt::format("{} has no groups to place a job in; use a Dragonfly or a fat tree",
                    platform.file().string()));
  }
  std::map<int, int> next_host;
  int free_groups_from = 0;
  std::vector<int> hosts;
  for (const int group : groups) {
    int& next = next_host[group];
    if (next % width == 0) next = width * free_groups_from++;
    hosts.push_back(next++);
  }
  return hosts;
}

}  // namespace

Machine machine_for(int nodes, int ranks_per_node) {
  const std::string name =
      host::environment_variable(platform_variable).value_or(shipped_platforms[0]);
  const std::optional<std::string> fixed_size = host::environment_variable(machine_nodes_variable);
  Machine machine{
      {name, fixed_size ? static_cast<int>(support::parse_integer(*fixed_size)) : nodes},
      std::vector<int>(nodes)};
  if (fixed_size && !machine.platform.sized_hosts()) {
    throw InputError(fmt::format("{} has a size of its own; leave out machine_nodes",
                                 machine.platform.file().string()));
  }
  std::iota(machine.hosts.begin(), machine.hosts.end(), 0);
  if (const auto placement = host::environment_variable(placement_variable)) {
    const std::vector<int> groups = groups_of_nodes(*placement, nodes, ranks_per_node);
    for (;;) {
      machine.hosts = scatter_over(machine.platform, groups);
      const std::optional<int> size = machine.platform.sized_hosts();
      if (fixed_size || !size || std::ranges::max(machine.hosts) < *size) break;
      machine.platform = {name, *size + 1};
    }
  }
  if (const auto bandwidth = host::environment_variable(bandwidth_variable))
    machine.platform.set_attribute(
        "bw", fmt::format("{:.0f}Bps", support::parse_bytes_per_second(*bandwidth)), "bandwidth");
  if (const auto latency = host::environment_variable(latency_variable))
    machine.platform.set_attribute("lat", fmt::format("{}ns", support::parse_time_ns(*latency)),
                                   "latency");
  return machine;
}

}  // namespace collscope::simulation
