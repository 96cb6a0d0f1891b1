#include "runner/metadata.hpp"

#include <set>

#include "cpu/reduce_kernels.hpp"
#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "host/system_info.hpp"
#include "results/rank_table.hpp"
#include "site/site.hpp"
#include "support/build_info.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::runner {
namespace {

using support::Json;

Json describe_rank(backend::Bootstrap& bootstrap, backend::GpuLibrary* gpu) {
  const int rank = bootstrap.team().rank();
  const int node = bootstrap.placement().node_of(rank);
  if (const std::optional<backend::SimulatedHost> host = bootstrap.simulated_host()) {
    return {
        {"rank", rank}, {"node", node}, {"host", host->name}, {"switch_path", host->switch_path}};
  }
  const host::SystemInfo system = host::detect_system();
  const host::Cpus cpus = host::detect_cpus();
  return {{"rank", rank},
          {"node", node},
          {"host", system.host},
          {"switch_path", host::switch_path_of(system.host)},
          {"cpu", system.cpu_model},
          {"memory_bytes", system.memory_bytes},
          {"binding", host::format_cpu_list(cpus.threads)},
          {"cores", cpus.cores},
          {"numa_nodes", cpus.numa_nodes},
          {"governor", system.governor.empty() ? Json() : Json(system.governor)},
          {"kernel", system.kernel},
          {"gpu", gpu != nullptr ? Json(gpu->device().describe()) : Json()},
          {"reduction_kernels", name_of(cpu::available_instruction_sets().back())}};
}

Json describe_nccl(const backend::GpuLibrary& gpu) {
  auto files = gpu.configuration_files();
  for (auto& [file, variables] : files) {
    std::erase_if(variables, [](const auto& entry) { return host::looks_secret(entry.first); });
  }
  return {{"version", gpu.library()}, {"configuration_files", files}};
}

bool is_oversubscribed(const Json& ranks, const Placement& placement) {
  std::set<std::pair<Json, Json>> gpus;
  for (const Json& rank : ranks) {
    if (!rank["gpu"].is_null() && !gpus.emplace(rank["node"], rank["gpu"]["uuid"]).second) {
      return true;
    }
  }
  for (int node = 0; node < placement.nodes(); ++node) {
    std::set<int> threads;
    for (const int rank : placement.members(node)) {
      const std::vector<int> own = host::parse_cpu_list(ranks[rank]["binding"].get<std::string>());
      threads.insert(own.begin(), own.end());
    }
    if (!threads.empty() && threads.size() < placement.members(node).size()) return true;
  }
  return false;
}

// The site's map wins, since SLURM without a topology plug-in gives only the host's name.
void add_switch_paths(Json& ranks, const site::SiteRecord& site) {
  for (Json& rank : ranks) {
    const std::string host = rank["host"];
    for (const std::string& name : {host.substr(0, host.find('.')), host}) {
      if (site.switch_paths.contains(name)) rank["switch_path"] = site.switch_paths.at(name);
    }
    if (rank["switch_path"].get<std::string>().empty()) rank["switch_path"] = nullptr;
  }
}

ReadBack read_back_binding(const std::string& wanted) {
  const host::Cpus cpus = host::detect_cpus();
  const bool is_as_asked =
      wanted == "core" ? cpus.cores == 1 : wanted == "none" && cpus.cores == cpus.machine_cores;
  if (wanted == "core" && !is_as_asked) {
    return {ReadBack::State::unused, "the launcher did not bind the ranks"};
  }
  return {is_as_asked ? ReadBack::State::confirmed : ReadBack::State::unverified,
          host::format_cpu_list(cpus.threads)};
}

// Returns what the metadata says of each, and notes those that leave a doubt.
Json read_back_settings(backend::Bootstrap& bootstrap, const std::vector<AppliedSetting>& settings,
                        LaunchMetadata& into) {
  using State = ReadBack::State;
  Json all = Json::object();
  for (const auto& [name, value, variables] : settings) {
    ReadBack verdict = variables.empty() ? read_back_binding(value) : ReadBack{State::unused};
    Json each = Json::object();
    for (const auto& [variable, given] : variables) {
      const ReadBack read = bootstrap.read_back(variable, given);
      each[variable] = {{"given", given}, {"state", name_of(read.state)}, {"read", read.detail}};
      if (read.state >= verdict.state) verdict = read;
    }
    all[name] = {{"value", value}, {"state", name_of(verdict.state)}, {"variables", each}};
    const bool is_nccls = !variables.empty() && variables.begin()->first.starts_with("NCCL_");
    const std::string library = is_nccls ? "NCCL" : bootstrap.catalogue().library;
    if (verdict.state == State::rejected) {
      into.rejection = fmt::format("{}={}: {}", name, value, verdict.detail);
    }
    if (verdict.state == State::unused) {
      into.header.notes.push_back(fmt::format("{} had no effect in some launches of {}: {}", name,
                                              library, verdict.detail));
    } else if (verdict.state == State::unverified) {
      into.header.notes.push_back(
          fmt::format("{} was passed to {}, but cannot be read back", name, library));
    }
  }
  return all;
}

std::vector<std::string> loaded_modules() {
  std::vector<std::string> modules =
      support::split(host::environment_variable("LOADEDMODULES").value_or(""), ':');
  std::erase(modules, "");
  return modules;
}

}  // namespace

Json gather_system(backend::Bootstrap& bootstrap) {
  Json own = describe_rank(bootstrap, nullptr);
  if (const auto name = host::environment_variable("SLURMD_NODENAME"))
    own["scheduler_name"] = *name;
  Json ranks = Json::array();
  for (const std::string& text : bootstrap.team().gather(support::to_text(own)))
    ranks.push_back(Json::parse(text));
  if (ranks.empty()) return {};
  return {{"started", host::utc_now()},
          {"library", bootstrap.catalogue().library},
          {"modules", loaded_modules()},
          {"environment", host::recordable_environment()},
          {"ranks", ranks}};
}

LaunchMetadata gather_metadata(backend::Bootstrap& bootstrap, const Assignment& work,
                               backend::GpuLibrary* gpu) {
  LaunchMetadata metadata;
  const Json settings = read_back_settings(bootstrap, work.order.settings, metadata);
  measure::Team& team = bootstrap.team();
  const Placement& placement = bootstrap.placement();
  Json ranks = Json::array();
  for (const std::string& text : team.gather(support::to_text(describe_rank(bootstrap, gpu)))) {
    ranks.push_back(Json::parse(text));
  }
  if (team.rank() != 0) return metadata;

  const std::optional<backend::SimulatedHost> simulated = bootstrap.simulated_host();
  add_switch_paths(ranks,
                   simulated ? site::SiteRecord{} : site::parse_site_record(work.manifest.site));
  std::map<std::string, std::string> variables = bootstrap.variables();
  std::erase_if(variables, [](const auto& entry) { return host::looks_secret(entry.first); });
  const results::LaunchOrder& order = work.order;
  results::LaunchHeader& header = metadata.header;
  header.round = work.order.round;
  header.nodes = placement.nodes();
  if (gpu != nullptr) header.gpu_library = gpu->library();
  header.oversubscribed = !simulated && (work.is_crowded || is_oversubscribed(ranks, placement));
  header.allocation = !order.job_id.empty()
                          ? fmt::format("job {} on {}", order.job_id, order.job_nodes)
                          : ranks[0]["host"].get<std::string>();
  if (work.order.time_per_case_ns > 0 && work.manifest.tuning.is_null()) {
    header.notes.emplace_back("The budget cut the time of cases short");
  }
  Json json{
      {"started", host::utc_now()},
      {"seed", work.manifest.seed},
      {"job",
       order.job_id.empty() ? Json() : Json{{"id", order.job_id}, {"node_list", order.job_nodes}}},
      {"library", bootstrap.catalogue().library},
      {"nccl", gpu != nullptr ? describe_nccl(*gpu) : Json()},
      {"collscope",
       {{"version", build_info::version},
        {"revision", build_info::revision},
        {"compiler", build_info::compiler},
        {"flags", build_info::flags}}},
      {"nodes", header.nodes},
      {"oversubscribed", header.oversubscribed},
      {"ranks_set_aside", work.order.ranks - placement.ranks()},
      {"modules", loaded_modules()},
      {"environment", host::recordable_environment()},
      {"settings", settings},
      {"library_variables", variables}};
  if (simulated)
    json["platform"] = {{"xml", simulated->platform_xml}, {"torus", simulated->torus_sides}};
  metadata.json = results::metadata_text(std::move(json), ranks);
  return metadata;
}

}  // namespace collscope::runner
