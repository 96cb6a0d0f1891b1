#include "schedule/verify/verify_algorithm.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace collscope {
namespace {

Count operations_in(const Schedule& schedule) {
  Count operations = 0;
  for (const Step& step : schedule.steps) operations += std::ssize(step.operations);
  return operations;
}

std::optional<std::string> check_cost(const ChosenAlgorithm& chosen, const Trial& trial,
                                      const Proof& proof) {
  // Formulas ignore the rounding of blocks to whole elements.
  constexpr double rounding = 1.002;
  const DeclaredCost declared = declared_cost(chosen, trial);
  const auto bytes = static_cast<double>(proof.busiest_count * trial.problem.element_bytes);
  if (trial.problem.ranks == 1) return std::nullopt;
  if (static_cast<double>(proof.rounds) > declared.rounds) {
    return fmt::format("it takes {} rounds, but declares {} = {}", proof.rounds,
                       chosen.algorithm.rounds.text(), declared.rounds);
  }
  if (bytes > declared.bytes * rounding) {
    return fmt::format("a rank moves {:.0f} bytes, but it declares {} = {:.0f}", bytes,
                       chosen.algorithm.bytes.text(), declared.bytes);
  }
  return std::nullopt;
}

std::optional<std::string> find_flaw(const ChosenAlgorithm& chosen, const Trial& trial) {
  try {
    const Proof proof =
        prove(trial.problem, build_all_ranks(chosen, trial), claims_of(chosen.algorithm));
    return proof.flaw || !trial.bounds_cost ? proof.flaw : check_cost(chosen, trial, proof);
  } catch (const std::logic_error& error) {
    return error.what();
  }
}

}  // namespace

Count estimate_operations(const ChosenAlgorithm& chosen, int ranks) {
  const Count least = Count{ranks} * (ranks / 16);
  if (least > operation_budget) return least;
  const Trial trial = long_trial(chosen, ranks);
  if (refusal(chosen.algorithm, trial.problem, chosen.arguments)) return least;
  const Placement placement(trial.nodes);
  std::vector<Count> samples;
  try {
    for (const int rank : {ranks / 3, ranks / 2, ranks - 1}) {
      samples.push_back(operations_in(
          build_schedule(chosen.algorithm, chosen.arguments, trial.problem, placement, rank)));
    }
  } catch (const std::logic_error&) {
    return least;  // the proof will meet this again, and report it
  }
  // The median is used, since a root or a left-over rank may have far more to do than the others.
  std::ranges::sort(samples);
  return std::max(least, samples[1] * ranks);
}

std::vector<Schedule> build_all_ranks(const ChosenAlgorithm& chosen, const Trial& trial) {
  const Placement placement(trial.nodes);
  std::vector<Schedule> schedules;
  for (int rank = 0; rank < trial.problem.ranks; ++rank) {
    try {
      const auto build = [&](const Problem& problem) {
        return build_schedule(chosen.algorithm, chosen.arguments, problem, placement, rank);
      };
      schedules.push_back(chosen.algorithm.uses_own_counts ? build(as_known_to(trial.problem, rank))
                                                           : build(trial.problem));
    } catch (const std::logic_error& error) {
      throw std::logic_error(fmt::format("rank {}, while building: {}", rank, error.what()));
    }
  }
  return schedules;
}

Claims claims_of(const Algorithm& algorithm) {
  return {algorithm.keeps_rank_order, algorithm.same_bits};
}

DeclaredCost declared_cost(const ChosenAlgorithm& chosen, const Trial& trial) {
  const Problem& problem = trial.problem;
  const cost::Variables variables{
      static_cast<double>(problem.ranks), static_cast<double>(Placement(trial.nodes).nodes()),
      static_cast<double>(problem.count * problem.element_bytes), chosen.arguments};
  return {chosen.algorithm.rounds(variables), chosen.algorithm.bytes(variables)};
}

Verification verify_algorithm(const ChosenAlgorithm& chosen, int ranks,
                              const std::vector<int>& roots) {
  Verification result;
  for (const Trial& trial : trials_for(chosen, ranks, roots)) {
    if (auto reason = refusal(chosen.algorithm, trial.problem, chosen.arguments)) {
      result.refusal = std::move(reason);
    } else if (const auto flaw = find_flaw(chosen, trial)) {
      result.flaw = fmt::format("{}: {}", describe(trial), *flaw);
      break;
    } else {
      ++result.proved;
    }
  }
  return result;
}

}  // namespace collscope
