#include "schedule/deployment.hpp"

#include <collscope/error.hpp>

#include "model/algorithm_id.hpp"
#include "model/shm_names.hpp"
#include "schedule/registry.hpp"

namespace collscope {
namespace {

void check_shm_name(Collective collective, const std::string& name) {
  const ShmChoice choice = shm_choice_of(name);
  if (!choice.between.empty()) choose_algorithm(collective, choice.between);
  std::map<std::string, std::string> parameters = AlgorithmId(name).parameters();
  std::erase_if(parameters,
                [](const auto& it) { return it.first != "piece" && it.first != "fan"; });
  for (const Catalogue::Entry& entry : shm_entries()) {
    if (entry.collective != collective || shm_choice_of(entry.name).form != choice.form) continue;
    const Arguments within_their_ranges(entry.parameters, parameters);
    return;
  }
  throw InputError("the collective has no such form");
}

}  // namespace

Refusal refuse_preloading(Collective collective, Mode mode, const std::string& name) {
  const Abilities& abilities = abilities_of(name);
  if (!abilities.can_be_preloaded) {
    return "the preload library runs only the built-in ref/* and shm/*, MSCCL programs, and Open "
           "MPI's sm, han and adapt";
  }
  if (mode != Mode::blocking && abilities.name != "shm") {
    return "it would stall while the program waits in other MPI calls, so only shm/* can replace "
           "nonblocking and persistent calls";
  }
  if (abilities.is_component) {
    const bool is_variant = base_of(collective) != collective || is_scan(collective);
    return is_variant ? Refusal("the preload library gives components no such calls") : Refusal();
  }
  try {
    if (!abilities.has_schedules) {
      check_shm_name(collective, name);
      if (mode != Mode::blocking) return refuse_split_form(collective, shm_choice_of(name));
    } else if (!choose_algorithm(collective, name).algorithm.uses_own_counts &&
               has_private_counts(collective)) {
      return "it needs the counts of other ranks, which MPI does not give an application's rank";
    }
  } catch (const InputError& error) {
    return error.what();
  }
  return std::nullopt;
}

bool gives_same_bits(Collective collective, const std::string& name) {
  // Those of Open MPI's components that can be preloaded hand out one result for each element.
  if (collective != Collective::allreduce || abilities_of(name).is_component) return true;
  const std::string schedule =
      AlgorithmId(name).family == "shm" ? shm_choice_of(name).between : name;
  return schedule.empty() || choose_algorithm(collective, schedule).algorithm.same_bits;
}

}  // namespace collscope
