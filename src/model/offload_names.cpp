#include "model/offload_names.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "model/algorithm_name.hpp"
#include "model/nccl_names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

std::vector<Parameter> offload_parameters() {
  using enum Parameter::Kind;
  return {agents_parameter(),
          {"busy", integer, "0", "microseconds for which the target computes, and calls no library",
           0, 10'000'000},
          {"reducers", integer, "1", "further ranks on each node that sum the pieces", 1, 1024},
          {"piece", size, "64KiB", "the bytes of a piece", 8, 1 << 30},
          {"window", integer, "8", "the pieces that a rank has under way", 1, 4096}};
}

Refusal refuse_mode(const Case& which) {
  const std::string& name = which.algorithm;
  const Call& call = which.call;
  if (call.memory == Memory::device) return "in device memory, calls are only timed as blocking";
  if (call.collective == Collective::spmm)
    return "it overlaps its gets by itself, and has no other mode";
  if (is_one_sided(call.collective) && call.mode == Mode::persistent)
    return "one-sided operations have no persistent form";
  if (name.starts_with(forced_prefix))
    return "the library's algorithms can be forced only for blocking calls";
  const bool is_schedule =
      glob_matches("@(ref|msccl)/*", name, true) && !has_executor(name, "@overlap");
  const bool has_it = is_schedule || name == default_algorithm || is_one_sided(call.collective) ||
                      name.starts_with(in_network);
  return has_it ? Refusal{} : fmt::format("it has no {} form", name_of(call.mode));
}

}  // namespace

bool has_executor(std::string_view name, std::string_view executor) {
  return without_parameters(name).ends_with(executor);
}

bool runs_on_agents(std::string_view name) {
  return name.starts_with(agent_access) || has_executor(name, agent_executor);
}

bool is_named_apart(std::string_view name) {
  return name.starts_with("shmem/") || name.starts_with("offload/");
}

bool is_offloaded(const Case& which) {
  const std::string& name = which.algorithm;
  return is_one_sided(which.call.collective) || is_named_apart(name) || runs_on_agents(name) ||
         has_executor(name, rma_executor);
}

Parameter agents_parameter() {
  return {"agents", Parameter::Kind::integer, "1", "further ranks on each node that communicate", 1,
          1024};
}

std::vector<Catalogue::Entry> offload_entries(bool has_shmem) {
  using enum Collective;
  const std::vector<Parameter> all = offload_parameters();
  // Open MPI 4.1 crashes at the end if its osc/rdma was loaded beside OpenSHMEM.
  const std::vector<std::string> shmem_environment{fmt::format("{}=1", shmem_variable),
                                                   "OMPI_MCA_osc=^rdma"};
  std::vector<Catalogue::Entry> entries{{allreduce,
                                         std::string(in_network),
                                         "pieces streamed to reducer ranks, which return the sums",
                                         {all.begin() + 2, all.end()}}};
  for (const Collective it : one_sided_operations) {
    const std::vector<Parameter> busy(it == spmm ? 0 : 1, all[1]);
    entries.push_back({it, default_algorithm, "MPI, with a passive target and a flush"});
    entries.push_back({it, "rma/passive", "the same as default", busy, {}, true});
    entries.push_back({it, "rma/fence", "MPI, between fences", busy});
    if (it == accumulate) continue;
    if (has_shmem)
      entries.push_back({it, std::string(shmem_default), "OpenSHMEM", busy, shmem_environment});
    entries.push_back({it, std::string(agent_access), "posted to an agent rank", busy});
    entries.back().parameters.push_back(agents_parameter());
  }
  for (const Collective it : {allreduce, allgather, alltoall, bcast, barrier}) {
    if (has_shmem)
      entries.push_back(
          {it, std::string(shmem_default), "OpenSHMEM's own choice", {}, shmem_environment});
  }
  return entries;
}

Count offload_parameter(std::string_view name, const std::string& parameter) {
  const std::map<std::string, std::string> given = parse_algorithm_name(name).parameters;
  const std::vector<Parameter> all = offload_parameters();
  return parse_size_bytes(given.contains(parameter)
                              ? given.at(parameter)
                              : std::ranges::find(all, parameter, &Parameter::name)->default_value);
}

Refusal refuse_circumstances(const Case& which, bool is_simulated) {
  const Call& call = which.call;
  const bool has_background = call.background.pattern != Background::Pattern::none;
  if (is_simulated && (call.mode != Mode::blocking || has_background || is_offloaded(which))) {
    return "a simulation has only blocking two-sided calls, and no further ranks";
  }
  if (call.mode != Mode::blocking) {
    if (Refusal reason = refuse_mode(which)) return reason;
  }
  if (!is_offloaded(which)) return std::nullopt;
  if (call.memory == Memory::device) return "it takes host memory";
  if (call.split != Split{}) return "it takes all ranks as one group";
  if (has_background && (is_named_apart(which.algorithm) || runs_on_agents(which.algorithm))) {
    return "it needs a launch of its own, and so cannot have a background";
  }
  return std::nullopt;
}

}  // namespace collscope
