// The processors that this process may use.
#pragma once

#include <string>
#include <vector>

namespace collscope::host {

struct Cpus {
  /// The operating system's numbers of the hardware threads in the process's binding.
  std::vector<int> threads;
  /// The physical cores that they belong to, and all those that the process could be bound to.
  int cores = 1;
  int machine_cores = 1;
  /// The NUMA nodes beside them, as a list such as `0-1`; empty without hwloc.
  std::string numa_nodes;
};

Cpus detect_cpus();

/// `0-3,8`, from numbers in ascending order.
std::string format_cpu_list(const std::vector<int>& numbers);
std::vector<int> parse_cpu_list(const std::string& text);

}  // namespace collscope::host
