#include "host/cpus.hpp"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"

#ifdef COLLSCOPE_HAS_HWLOC
#include <hwloc.h>
#endif

namespace collscope::host {
namespace {

#ifdef COLLSCOPE_HAS_HWLOC
void add_topology(Cpus& cpus) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                          hwloc_topology_destroy);
  if (hwloc_topology_load(topology) != 0) return;
  using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;
  const Bitmap bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (const int thread : cpus.threads) hwloc_bitmap_set(bound.get(), thread);

  const int machine_cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
  int cores = 0;
  for (int i = 0; i < machine_cores; ++i) {
    cores += hwloc_bitmap_intersects(hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, i)->cpuset,
                                     bound.get());
  }
  if (cores > 0) {
    cpus.cores = cores;
    cpus.machine_cores = machine_cores;
  }
  const Bitmap numa(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_cpuset_to_nodeset(topology, bound.get(), numa.get());
  std::array<char, 256> list{};
  hwloc_bitmap_list_snprintf(list.data(), list.size(), numa.get());
  cpus.numa_nodes = list.data();
}
#endif

}  // namespace

Cpus detect_cpus() {
  Cpus cpus;
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) {
    for (int thread = 0; thread < CPU_SETSIZE; ++thread) {
      if (CPU_ISSET(thread, &mask)) cpus.threads.push_back(thread);
    }
  }
  cpus.machine_cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  cpus.cores = cpus.threads.empty() ? cpus.machine_cores : static_cast<int>(cpus.threads.size());
#ifdef COLLSCOPE_HAS_HWLOC
  add_topology(cpus);
#endif
  return cpus;
}

std::string format_cpu_list(const std::vector<int>& numbers) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(numbers[first])
                                 : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

std::vector<int> parse_cpu_list(const std::string& text) {
  std::vector<int> numbers;
  for (const std::string& run : support::split(text, ',')) {
    if (run.empty()) continue;
    const std::vector<std::string> ends = support::split(run, '-');
    for (int n = std::stoi(ends.front()); n <= std::stoi(ends.back()); ++n) numbers.push_back(n);
  }
  return numbers;
}

}  // namespace collscope::host
