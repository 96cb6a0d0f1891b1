#include "model/algorithm_id.hpp"

#include <algorithm>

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

const Abilities* find_abilities(const std::vector<Abilities>& table, std::string_view name) {
  static const Abilities none;
  const auto found = std::ranges::find(table, name, &Abilities::name);
  return found == table.end() ? &none : &*found;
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
      {.name = "composed", .backend = "library"},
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
       .if_absent = "a simulation has no shared memory"},
      {.name = "nccl",
       .backend = "nccl",
       .is_forced = true,
       .needs_device = true,
       .observed = Observed::by_log}};
  return families;
}

const std::vector<Abilities>& all_executors() {
  constexpr auto integer = Parameter::Kind::integer;
  static const std::vector<Abilities> executors{
      {.name = "overlap", .backend = "schedules", .has_schedules = true, .can_be_preloaded = true},
      {.name = "nccl",
       .backend = "nccl",
       .has_schedules = true,
       .needs_device = true,
       .parameters = {{"graph", integer, "0", "1 replays the calls from a CUDA graph", 0, 1},
                      {"registered", integer, "0", "1 registers the buffers with NCCL", 0, 1}}},
      {.name = "rma", .backend = "onesided", .has_schedules = true, .has_split_form = true},
      {.name = "agent",
       .backend = "onesided",
       .has_schedules = true,
       .has_split_form = true,
       .parameters = {
           {"agents", integer, "1", "further ranks on each node that communicate", 1, 1024}}}};
  return executors;
}

AlgorithmId::AlgorithmId(std::string_view text) : name(without_parameters(text)) {
  parameters_ = text.substr(name.size());
  if (const auto slash = name.find('/'); slash != std::string::npos) {
    family = name.substr(0, slash);
    name.erase(0, slash + 1);
  }
  const bool is_foreign = family.empty() && name != default_algorithm;
  abilities_ = find_abilities(all_families(), is_foreign ? "/" : family);
  if (const auto at = name.find('@'); at != std::string::npos && abilities_->has_schedules) {
    executor = name.substr(at + 1);
    name.erase(at);
    abilities_ = find_abilities(all_executors(), executor);
  }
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
  const AlgorithmId id(which.algorithm);
  return id.family == "plugin" ? id.name : "";
}

}  // namespace collscope
