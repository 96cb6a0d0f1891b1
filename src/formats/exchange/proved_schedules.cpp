#include "formats/exchange/proved_schedules.hpp"

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "schedule/verify/data_flow.hpp"
#include "schedule/verify/verify_algorithm.hpp"
#include "support/text.hpp"

namespace collscope::exchange {

std::vector<Schedule> proved_schedules(const ChosenAlgorithm& chosen, const Problem& problem,
                                       const Placement& placement) {
  const Algorithm& algorithm = chosen.algorithm;
  const std::string subject = fmt::format("{} {} on {}", name_of(problem.collective),
                                          algorithm.name, support::plural(problem.ranks, "rank"));
  if (const Refusal reason = refusal(algorithm, problem, chosen.arguments)) {
    throw InputError(fmt::format("{}: {}", subject, *reason));
  }
  std::vector<Schedule> schedules;
  Count operations = Count{problem.ranks} * (problem.ranks / 256);
  for (int rank = 0; rank < problem.ranks; ++rank) {
    if (operations > operation_budget) {
      throw InputError(
          fmt::format("{} is beyond the verifier's limit of {} million operations; take "
                      "fewer ranks, or an algorithm with fewer messages",
                      subject, operation_budget / 1'000'000));
    }
    schedules.push_back(build_schedule(algorithm, chosen.arguments, problem, placement, rank));
    for (const Step& step : schedules.back().steps) operations += std::ssize(step.operations);
  }
  if (const auto flaw = prove(problem, schedules, {}).flaw) {
    throw Flaw(fmt::format("{} is wrong, so nothing is written: {}", subject, *flaw));
  }
  return schedules;
}

}  // namespace collscope::exchange
