#include "schedule/deployment.hpp"

#include <algorithm>

#include <collscope/error.hpp>

#include "model/algorithm_name.hpp"
#include "model/shm_names.hpp"
#include "schedule/registry.hpp"

namespace collscope {
namespace {

void check_shm_name(Collective collective, const std::string& name) {
  const ShmChoice choice = shm_choice_of(name);
  if (!choice.between.empty()) choose_algorithm(collective, choice.between);
  AlgorithmName parsed = parse_algorithm_name(name);
  std::erase_if(parsed.parameters,
                [](const auto& it) { return it.first != "piece" && it.first != "fan"; });
  for (const Catalogue::Entry& entry : shm_entries()) {
    if (entry.collective != collective ||
        entry.name != parsed.base.substr(0, parsed.base.find('+'))) {
      continue;
    }
    const Arguments within_their_ranges(entry.parameters, parsed.parameters);
    return;
  }
  throw InputError("the collective has no such form");
}

}  // namespace

Refusal refuse_preloading(Collective collective, const std::string& name) {
  const auto executor = name.find('@');
  const bool is_over_mpi =
      executor == std::string::npos || name.substr(executor).starts_with(overlap_executor);
  try {
    if (name.starts_with(shm_prefix)) {
      check_shm_name(collective, name);
    } else if (has_schedules(name) && is_over_mpi) {
      choose_algorithm(collective, name);
    } else {
      return "the preload library runs only the built-in ref/* and shm/*, and MSCCL programs";
    }
  } catch (const InputError& error) {
    return error.what();
  }
  return std::nullopt;
}

bool gives_same_bits(Collective collective, const std::string& name) {
  if (collective != Collective::allreduce) return true;
  const std::string schedule = name.starts_with(shm_prefix) ? shm_choice_of(name).between : name;
  return schedule.empty() || choose_algorithm(collective, schedule).algorithm.same_bits;
}

}  // namespace collscope
