// Runs every reference algorithm with the executor's message limit lowered from 1 GiB to 24 bytes,
// so that the splitting of long messages is tested without their memory. Exits 1 on a wrong result.
#include <fmt/format.h>

#include "backend/backend.hpp"
#include "measure/check.hpp"
#include "schedule/registry.hpp"

int main() {
  using namespace collscope;
  const auto bootstrap = backend::runtime().start(backend::Runtime::Purpose::timing);
  measure::Team& team = bootstrap->team();
  int wrong = 0;
  for (const RegisteredAlgorithm* entry : registered_algorithms()) {
    const Algorithm& algorithm = entry->algorithm;
    const Count count = algorithm.collective == Collective::barrier ? 0 : 25 * team.size();
    const Call call{.collective = algorithm.collective, .ranks = team.size(), .count = count};
    const Schedule schedule = build_schedule(algorithm, Arguments(algorithm.parameters, {}),
                                             call.problem(), bootstrap->placement(), team.rank());
    measure::CheckedCall result;
    for (const executor::Pace pace : {executor::Pace::lockstep, executor::Pace::overlapped}) {
      const auto prepared = executor::prepare_schedule(schedule, call, bootstrap->peers({}),
                                                       {.pace = pace, .max_message_bytes = 24});
      const measure::Workspace workspace(call, team.rank(), prepared->scratch_bytes());
      result = measure::check_first_calls(team, *prepared, workspace, 7);
      if (result.status != Status::ok) break;
    }
    if (result.status != Status::ok) ++wrong;
    if (team.rank() == 0) {
      fmt::print("{} {} {}\n", name_of(result.status), algorithm.name, result.reason);
    }
  }
  return wrong == 0 ? 0 : 1;
}
