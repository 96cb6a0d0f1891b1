#include "runner/gpus.hpp"

#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "host/gpu_cpus.hpp"
#include "host/system_info.hpp"
#include "model/algorithm_id.hpp"
#include "model/nccl_names.hpp"
#include "support/text.hpp"

namespace collscope::runner {
namespace {

// The ranks of one node, in order.
struct NodeGpus {
  std::vector<std::string> uuids;
  std::vector<std::string> pci_addresses;
  std::vector<host::GpuRankCpus> cpus;
};

NodeGpus share_node_gpus(const backend::GpuRequest& request, const measure::Device& device) {
  const std::map<std::string, std::string> gpu = device.describe();
  const host::Cpus cpus = host::detect_cpus();
  measure::Team& team = request.team;
  const std::string own = fmt::format(
      "{};{};{};{};{}", gpu.at("uuid"), gpu.at("pci_address"), host::format_cpu_list(cpus.threads),
      host::format_cpu_list(host::cpus_near_device(gpu.at("pci_address"))),
      std::max<Count>(std::ssize(cpus.threads) / cpus.cores, 1));
  const std::vector<std::string> all =
      support::split(team.broadcast(fmt::format("{}", fmt::join(team.gather(own), "\n")), 0), '\n');
  NodeGpus node;
  for (const int rank : request.placement.members(request.placement.node_of(team.rank()))) {
    const std::vector<std::string> fields = support::split(all.at(rank), ';');
    node.uuids.push_back(fields.at(0));
    node.pci_addresses.push_back(fields.at(1));
    node.cpus.push_back({host::parse_cpu_list(fields.at(2)), host::parse_cpu_list(fields.at(3)),
                         std::stoi(fields.at(4))});
  }
  return node;
}

// By UUID, because under SLURM's binding every rank calls its own GPU number 0.
Refusal find_shortage(const NodeGpus& node) {
  const std::set<std::string> distinct(node.uuids.begin(), node.uuids.end());
  if (distinct.size() == node.uuids.size()) return std::nullopt;
  return fmt::format("a node has {} and {} for them, and each needs its own; lower ranks_per_node",
                     support::plural(std::ssize(node.uuids), "rank"),
                     support::plural(std::ssize(distinct), "GPU"));
}

// CUDA_VISIBLE_DEVICES only hides a GPU from CUDA, which NCCL can live with. A cgroup denies it.
std::optional<std::string> find_denied_gpu(const NodeGpus& node, const measure::Device& device,
                                           int rank) {
  for (const std::string& address : node.pci_addresses) {
    if (device.can_reach(address)) continue;
    return fmt::format(
        "rank {} cannot see the GPU at {} of another rank on {}, so NCCL cannot connect the two; "
        "ask "
        "for GPUs with --gpus-per-node instead of --gpus-per-task, or give srun --gpu-bind=none",
        rank, address, host::detect_system().host);
  }
  return std::nullopt;
}

// Hydra and Open MPI's launcher start their helpers through srun, and leave its variables set.
std::string flags_for_more_cores() {
  const bool has_job = host::environment_variable("SLURM_JOB_ID").has_value();
  const char* in_job = has_job ? ", in a job with --cpus-per-task=4" : "";
  if (host::environment_variable("OMPI_COMM_WORLD_SIZE")) {
    return fmt::format("give mpirun --bind-to none{}", in_job);
  }
  if (host::environment_variable("MPI_LOCALNRANKS")) {
    return fmt::format("give mpiexec -bind-to none{}", in_job);
  }
  return has_job ? "give srun --cpus-per-task=4 --cpu-bind=none"
                 : "switch the launcher's binding off";
}

// A single rank has no proxy thread to starve. Ranks that share too few cores are only flagged,
// since a small machine has no more to give.
void bind_near_gpu(const backend::GpuRequest& request, const NodeGpus& node, Gpus& gpus) {
  measure::Team& team = request.team;
  const host::GpuBinding binding =
      host::binding_near_gpu(node.cpus, request.placement.local_rank(team.rank()));
  host::bind_thread(binding.threads);
  if (team.size() == 1) return;
  std::optional<std::string> one_core;
  std::optional<std::string> crowding;
  if (binding.cores == 1 && binding.sharers == 1) {
    one_core = fmt::format(
        "rank {} on {} is bound to one core, where NCCL's proxy thread would starve; {}",
        team.rank(), host::detect_system().host, flags_for_more_cores());
  } else if (!binding.has_enough_cores()) {
    crowding = fmt::format("{} on GPUs shared {}, and each needs two; where the node has more, {}",
                           support::plural(binding.sharers, "rank"),
                           support::plural(binding.cores, "core"), flags_for_more_cores());
  }
  gpus.missing = team.first_complaint(one_core);
  gpus.crowding = team.first_complaint(crowding);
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
  if (gpus.missing) return {.missing = gpus.missing};
  const measure::Device& device = gpus.library->device();
  const NodeGpus node = share_node_gpus(request, device);
  if (!request.shares) {
    if (Refusal shortage = team.first_complaint(find_shortage(node))) return {.shortage = shortage};
    gpus.missing = team.first_complaint(find_denied_gpu(node, device, team.rank()));
  }
  if (!gpus.missing) bind_near_gpu(request, node, gpus);
  if (gpus.missing) gpus.library.reset();
  return gpus;
}

backend::GpuRequest gpu_request_for(measure::Team& team, const Placement& placement,
                                    const config::Experiment& experiment,
                                    const std::vector<Case>& cases, bool observes) {
  // A call is given up well before the watchdog would end the whole launch.
  backend::GpuRequest request{team, placement, experiment.method.timeout_ns / 2, observes,
                              host::environment_variable("COLLSCOPE_SHARE_GPU") == "1"};
  bool leads_a_group = false;
  for (const Case& which : cases) {
    const Call& call = which.call;
    if (call.memory != Memory::device) continue;
    const AlgorithmId id(which.algorithm);
    const int seat = call.split.seat_of(team.rank(), call.ranks).rank;
    request.registers |= id.number("registered", 0) == 1 || id.number("symmetric", 0) == 1;
    request.reads_tuning_table |=
        seat == call.ranks - 1 && nccl_choice_of(which.algorithm).protocol == "ll128";
    leads_a_group |= seat == 0 && call.ranks > 1;
    if (experiment.method.sync != Sync::nccl_tests) continue;
    // nccl-tests rotates through the largest size of its sweep.
    const Count blocks = experiment.size_is_block && has_blocks(call.collective) ? call.ranks : 1;
    const Count largest = call.pattern.matrix != nullptr
                              ? call.bytes()
                              : std::ranges::max(experiment.sizes_bytes) * blocks;
    request.rotation_bytes = std::max({request.rotation_bytes, largest, Count{1}});
  }
  request.reads_tuning_table &= !leads_a_group;
  return request;
}

}  // namespace collscope::runner
