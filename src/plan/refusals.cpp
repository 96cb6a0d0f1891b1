#include "plan/refusals.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "model/helper_ranks.hpp"
#include "model/shm_names.hpp"

namespace collscope::plan {
namespace {

Refusal refuse_mode(const Case& which) {
  const Abilities& abilities = abilities_of(which.algorithm);
  const Call& call = which.call;
  if (call.memory == Memory::device) return "in device memory, calls are only timed as blocking";
  if (call.collective == Collective::spmm)
    return "it overlaps its gets by itself, and has no other mode";
  if (is_one_sided(call.collective) && call.mode == Mode::persistent)
    return "one-sided operations have no persistent form";
  if (abilities.name == "shm")
    return refuse_split_form(call.collective, shm_choice_of(which.algorithm));
  // The catalogue says which modes each of the library's algorithms has.
  const bool has_it =
      abilities.has_split_form || abilities.is_forced || is_one_sided(call.collective);
  return has_it ? Refusal{} : fmt::format("it has no {} form", name_of(call.mode));
}

Refusal refuse_messages(const Call& call, const Method& method) {
  if (call.mode != Mode::blocking) return "a point-to-point benchmark has only one mode";
  if (!is_between_two(call.collective)) return std::nullopt;
  if (call.ranks < 2) return "it needs two ranks";
  if (method.sync == Sync::nccl_tests) return "nccl-tests has no such benchmark; use another sync";
  if (call.collective == Collective::stream && method.isolates_calls())
    return "only the first message of its window would be cold, rewritten or skewed";
  return std::nullopt;
}

}  // namespace

Refusal refuse_circumstances(const Case& which, bool is_simulated, const Method& method) {
  const Call& call = which.call;
  if (is_simulated && method.duration_ns > 0) return "a simulation has no dips to soak for";
  if (is_point_to_point(call.collective)) {
    if (Refusal reason = refuse_messages(call, method)) return reason;
  }
  if (method.sync == Sync::nccl_tests && !abilities_of(which.algorithm).needs_device) {
    return "the sync nccl-tests times only nccl/* and ref/*@nccl";
  }
  const Settings::value_type one_core{"binding", "core"};
  if (call.memory == Memory::device && std::ranges::count(which.settings, one_core) > 0) {
    return "on one core, NCCL's threads would starve; use binding=numa, socket or none";
  }
  const bool has_background = call.background.pattern != Background::Pattern::none;
  const bool is_offloaded = backend_of(which) == "onesided";
  if (is_simulated && (call.mode != Mode::blocking || has_background || is_offloaded)) {
    return "a simulation has only blocking two-sided calls, and no further ranks";
  }
  if (call.mode != Mode::blocking) {
    if (Refusal reason = refuse_mode(which)) return reason;
  }
  if (!is_offloaded) return std::nullopt;
  if (call.memory == Memory::device) return "it takes host memory";
  if (call.split != Split{}) return "it takes all ranks as one group";
  if (has_background && (abilities_of(which.algorithm).needs_own_launch ||
                         !HelperRanks::of({{}, which.algorithm}).is_empty())) {
    return "it needs a launch of its own, and so cannot have a background";
  }
  return std::nullopt;
}

std::string lack_of(const Selected& selected, const Catalogue& catalogue) {
  const AlgorithmId id(selected.name);
  // A shared-memory form stands in the catalogue without the schedule that follows its `+`.
  const bool is_hierarchy = id.family == "shm";
  const Catalogue::Entry* entry = catalogue.find(
      selected.collective,
      selected.name.substr(0, is_hierarchy ? selected.name.find('+') : std::string::npos));
  if (entry == nullptr || (id.abilities().is_forced && entry->only_by_name && !selected.is_named)) {
    return fmt::format(fmt::runtime(id.abilities().if_absent), catalogue.library);
  }
  for (const auto& [name, value] : id.parameters()) {
    if (is_hierarchy || std::ranges::count(entry->parameters, name, &Parameter::name) > 0) continue;
    return fmt::format("in {}, it has no parameter {}", catalogue.library, name);
  }
  return entry->refusal;
}

}  // namespace collscope::plan
