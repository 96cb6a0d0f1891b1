#include "schedule/registry.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "model/algorithm_id.hpp"
#include "support/shared_library.hpp"

namespace collscope {
namespace {

// Made on first use, because registrations run during static initialisation.
std::deque<RegisteredAlgorithm>& registry() {
  static std::deque<RegisteredAlgorithm> algorithms;
  return algorithms;
}

const RegisteredAlgorithm* find(Collective collective, std::string_view full_name) {
  for (const RegisteredAlgorithm& entry : registry()) {
    if (entry.algorithm.collective == collective && entry.full_name() == full_name) return &entry;
  }
  return nullptr;
}

// Names are checked here and not on registration, since no exception may leave the loader.
void check_newcomer(const RegisteredAlgorithm& entry) {
  const Algorithm& algorithm = entry.algorithm;
  if (algorithm.name.empty() || algorithm.name.find_first_not_of(
                                    "abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw InputError(fmt::format("{} names an algorithm \"{}\"; use only a-z, 0-9 and _",
                                 entry.file, algorithm.name));
  }
  if (!is_mpi_collective(algorithm.collective)) {
    throw InputError(fmt::format("{} registers a schedule for {}, which is no collective",
                                 entry.file, name_of(algorithm.collective)));
  }
  if (find(algorithm.collective, entry.full_name()) != &entry) {
    throw InputError(fmt::format("{} registers {} for {}, but that name is taken; choose another",
                                 entry.file, entry.full_name(), name_of(algorithm.collective)));
  }
}

}  // namespace

Registration::Registration(Algorithm algorithm) {
  registry().push_back({algorithm, ""});
  if (!algorithm.variant) return;
  algorithm.collective = *algorithm.variant;
  registry().push_back({std::move(algorithm), ""});
}

const RegisteredAlgorithm& register_program(RegisteredAlgorithm entry) {
  if (const RegisteredAlgorithm* existing = find(entry.algorithm.collective, entry.full_name())) {
    throw InputError(fmt::format("{} has the same name; rename one", existing->file));
  }
  return registry().emplace_back(std::move(entry));
}

std::vector<const RegisteredAlgorithm*> registered_algorithms() {
  std::vector<const RegisteredAlgorithm*> all;
  for (const RegisteredAlgorithm& entry : registry()) all.push_back(&entry);
  std::ranges::sort(all, {}, [](const RegisteredAlgorithm* entry) {
    return std::tie(entry->algorithm.collective, entry->algorithm.name);
  });
  return all;
}

void load_algorithms(const std::string& file) {
  std::deque<RegisteredAlgorithm>& all = registry();
  if (std::ranges::count(all, file, &RegisteredAlgorithm::file) > 0) return;
  const std::size_t known = all.size();
  support::load_library(file);
  if (all.size() == known) {
    throw InputError(
        fmt::format("{0} registers no algorithm; for a C function with the MPI signature, write "
                    "{0}:symbol=NAME",
                    file));
  }
  for (std::size_t i = known; i < all.size(); ++i) {
    all[i].file = file;
    check_newcomer(all[i]);
  }
}

Refusal ChosenAlgorithm::refuses(const Call& call) const {
  if (call.stride > 1) return "reference schedules take contiguous buffers";
  if (call.op == Op::avg && is_scan(call.collective))
    return "avg is over all ranks, so no scan has it";
  return refusal(algorithm, call.problem(), arguments);
}

Schedule ChosenAlgorithm::build(const Call& call, const Placement& world, int world_rank) const {
  return build_schedule(algorithm, arguments, call.problem(),
                        placement_of_group(world, call, world_rank),
                        call.split.seat_of(world_rank, call.ranks).rank);
}

std::optional<std::string> reference_twin(Collective collective, const std::string& name) {
  const AlgorithmId id(name);
  if ((id.family != "ref" && id.family != "mpi") || !id.executor.empty()) return std::nullopt;
  for (const RegisteredAlgorithm* it : registered_algorithms()) {
    if (it->file.empty() && it->algorithm.collective == collective && it->algorithm.name == id.name)
      return id.family == "ref" ? name : it->full_name();
  }
  return std::nullopt;
}

ChosenAlgorithm choose_algorithm(Collective collective, std::string_view name) {
  const AlgorithmId id(name);
  std::map<std::string, std::string> parameters = id.parameters();
  for (const Parameter& of_executor : id.abilities().parameters) parameters.erase(of_executor.name);
  const RegisteredAlgorithm* entry = find(collective, id.family + "/" + id.name);
  if (entry == nullptr) {
    throw InputError(fmt::format("{} has no algorithm {}; `collscope list` shows them",
                                 name_of(collective), without_parameters(name)));
  }
  return {entry->algorithm, Arguments(entry->algorithm.parameters, parameters)};
}

}  // namespace collscope
