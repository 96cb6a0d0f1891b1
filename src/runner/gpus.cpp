#include "runner/gpus.hpp"

#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "host/system_info.hpp"
#include "support/text.hpp"

namespace collscope::runner {
namespace {

// By UUID, because under SLURM's binding every rank calls its own GPU number 0.
Refusal find_shortage(const std::vector<std::string>& uuids, const Placement& placement) {
  for (int node = 0; !uuids.empty() && node < placement.nodes(); ++node) {
    std::set<std::string> distinct;
    for (const int rank : placement.members(node)) distinct.insert(uuids[rank]);
    if (distinct.size() == placement.members(node).size()) continue;
    return fmt::format(
        "a node has {} and {} for them, and each needs its own; lower ranks_per_node",
        support::plural(std::ssize(placement.members(node)), "rank"),
        support::plural(std::ssize(distinct), "GPU"));
  }
  return std::nullopt;
}

}  // namespace

Gpus take_gpus(const backend::GpuRequest& request) {
  measure::Team& team = request.team;
  Gpus gpus;
  try {
    gpus.library = backend::open_gpu(request);
  } catch (const MachineError& error) {
    gpus.missing = fmt::format("device memory cannot be used on {}: {}", host::detect_system().host,
                               error.what());
  }
  gpus.missing = team.first_complaint(gpus.missing);
  if (!gpus.missing && !request.shares) {
    const std::vector<std::string> uuids =
        team.gather(gpus.library->device().describe().at("uuid"));
    gpus.shortage = team.first_complaint(find_shortage(uuids, request.placement));
  }
  if (gpus.missing || gpus.shortage) gpus.library.reset();
  return gpus;
}

}  // namespace collscope::runner
