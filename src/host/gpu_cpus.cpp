#include "host/gpu_cpus.hpp"

#include <sched.h>

#include <algorithm>

#include "host/cpus.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace collscope::host {

GpuBinding binding_near_gpu(const std::vector<GpuRankCpus>& node, int local_rank) {
  const auto binding_by = [&](auto threads_of) {
    const GpuRankCpus& own = node.at(local_rank);
    const std::vector<int> threads = threads_of(own);
    return GpuBinding{threads, static_cast<int>(threads.size()) / own.threads_per_core,
                      static_cast<int>(std::ranges::count(node, threads, threads_of))};
  };
  const GpuBinding narrowed = binding_by([](const GpuRankCpus& rank) {
    std::vector<int> both;
    std::ranges::set_intersection(rank.allowed, rank.near, std::back_inserter(both));
    return both;
  });
  return narrowed.has_enough_cores()
             ? narrowed
             : binding_by([](const GpuRankCpus& rank) { return rank.allowed; });
}

std::vector<int> cpus_near_device(const std::string& pci_address) {
  const fs::path device = fs::path("/sys/bus/pci/devices") / support::to_lower(pci_address);
  return parse_cpu_list(support::read_file(device / "local_cpulist").value_or(""));
}

void bind_thread(const std::vector<int>& threads) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int thread : threads) CPU_SET(thread, &mask);
  // A failure leaves the wider binding, which the launch's metadata then shows.
  sched_setaffinity(0, sizeof mask, &mask);
}

}  // namespace collscope::host
