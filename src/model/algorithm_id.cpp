#include "model/algorithm_id.hpp"

#include <algorithm>

#include "model/nccl_names.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

using Observed = Abilities::Observed;

Abilities schedules_of(std::string_view family) {
  return {.name = family,
          .backend = "schedules",
          .has_schedules = true,
          .can_be_preloaded = true,
          .has_split_form = true};
}

constexpr auto integer = Parameter::Kind::integer;

std::vector<Parameter> stream_parameters() {
  return {{"graph", integer, "0", "1 replays the calls from a CUDA graph", 0, 1},
          {"registered", integer, "0", "1 registers the buffers with NCCL", 0, 1}};
}

std::vector<Parameter> nccl_parameters() {
  std::vector<Parameter> all = stream_parameters();
  all.insert(all.end(),
             {{"symmetric", integer, "0", "1 registers the buffers as symmetric windows", 0, 1},
              {"group", integer, "1", "calls in one NCCL group", 1, 1024},
              {"channels", integer, "0", "the most channels; 0 leaves that to NCCL", 0,
               nccl_most_channels}});
  return all;
}

const Abilities* find_abilities(const std::vector<Abilities>& table, std::string_view name) {
  static const Abilities none;
  const auto found = std::ranges::find(table, name, &Abilities::name);
  return found == table.end() ? &none : &*found;
}

// The preload library frees its communicators at different times on different ranks. That is safe
// with the first three, while the others' libraries may wait for their peers.
const Abilities* component_abilities(std::string_view name) {
  const auto component = [](bool can_be_preloaded) {
    Abilities abilities = *find_abilities(all_families(), "mpi");
    abilities.is_component = true;
    abilities.can_be_preloaded = can_be_preloaded;
    return abilities;
  };
  static const Abilities preloaded = component(true);
  static const Abilities other = component(false);
  if (name == "sm" || name == "han" || name == "adapt") return &preloaded;
  return name == "hcoll" || name == "ucc" || name == "xhc" || name == "acoll" ? &other : nullptr;
}

struct NameParts {
  std::string_view family, name, executor, parameters;
  const Abilities* abilities;
};

// This allocates nothing, because a plan asks about each of up to a million cases.
NameParts split_name(std::string_view text) {
  NameParts parts{};
  std::string_view& name = parts.name = text.substr(0, text.find(':'));
  parts.parameters = text.substr(name.size());
  if (const auto slash = name.find('/'); slash != std::string::npos) {
    parts.family = name.substr(0, slash);
    name.remove_prefix(slash + 1);
  }
  const bool is_foreign = parts.family.empty() && name != default_algorithm;
  parts.abilities = find_abilities(all_families(), is_foreign ? "/" : parts.family);
  if (const auto at = name.find('@'); at != std::string::npos && parts.abilities->has_schedules) {
    parts.executor = name.substr(at + 1);
    name = name.substr(0, at);
    parts.abilities = find_abilities(all_executors(), parts.executor);
  }
  const Abilities* component = parts.family == "mpi" ? component_abilities(name) : nullptr;
  if (component != nullptr) parts.abilities = component;
  return parts;
}

}  // namespace

// A back end that brings names of its own adds a row here.
const std::vector<Abilities>& all_families() {
  static const std::vector<Abilities> families{
      {.backend = "library", .has_split_form = true, .observed = Observed::by_traffic},
      {.name = "mpi",
       .backend = "library",
       .is_forced = true,
       .observed = Observed::by_traffic,
       .if_absent = "{} has no algorithm of this name"},
      {.name = "gloo", .backend = "library", .if_absent = "it is Gloo's, and this is {}"},
      {.name = "composed",
       .backend = "library",
       .if_absent = "it is made of MPI's calls, which {} lacks"},
      {.name = "plugin", .backend = "library"},
      schedules_of("ref"),
      schedules_of("msccl"),
      {.name = "rma", .backend = "onesided"},
      {.name = "shmem",
       .backend = "onesided",
       .needs_own_launch = true,
       .if_absent = "{} comes without OpenSHMEM"},
      {.name = "offload", .backend = "onesided", .has_split_form = true, .needs_own_launch = true},
      {.name = "shm",
       .backend = "shm",
       .can_be_preloaded = true,
       .has_split_form = true,
       .if_absent = "a simulation has no shared memory"},
      {.name = "nccl",
       .backend = "nccl",
       .is_forced = true,
       .needs_device = true,
       .observed = Observed::by_log,
       .parameters = nccl_parameters()}};
  return families;
}

const std::vector<Abilities>& all_executors() {
  static const std::vector<Abilities> executors{
      {.name = "overlap", .backend = "schedules", .has_schedules = true, .can_be_preloaded = true},
      {.name = "nccl",
       .backend = "nccl",
       .has_schedules = true,
       .needs_device = true,
       .parameters = stream_parameters()},
      {.name = "rma", .backend = "onesided", .has_schedules = true, .has_split_form = true},
      {.name = "agent",
       .backend = "onesided",
       .has_schedules = true,
       .has_split_form = true,
       .parameters = {
           {"agents", integer, "1", "further ranks on each node that communicate", 1, 1024}}}};
  return executors;
}

AlgorithmId::AlgorithmId(std::string_view text) {
  const NameParts parts = split_name(text);
  family = parts.family;
  name = parts.name;
  executor = parts.executor;
  abilities_ = parts.abilities;
  parameters_ = parts.parameters;
}

const Abilities& abilities_of(std::string_view algorithm) {
  return *split_name(algorithm).abilities;
}

std::map<std::string, std::string> AlgorithmId::parameters() const {
  return parse_algorithm_name(parameters_).parameters;
}

Count AlgorithmId::number(const std::string& parameter, Count otherwise) const {
  const std::map<std::string, std::string> given = parameters();
  return given.contains(parameter) ? support::parse_size_bytes(given.at(parameter)) : otherwise;
}

std::string_view backend_of(const Case& which) {
  return is_one_sided(which.call.collective) ? "onesided" : abilities_of(which.algorithm).backend;
}

std::string plugin_symbol(const Case& which) {
  const NameParts parts = split_name(which.algorithm);
  return std::string(parts.family == "plugin" ? parts.name : "");
}

}  // namespace collscope
