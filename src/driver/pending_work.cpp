#include "driver/pending_work.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "plan/forecast.hpp"

namespace collscope::driver {

std::vector<int> PendingWork::lacking(const plan::Batch& batch, int round) const {
  std::vector<int> cases = batch.cases;
  std::erase_if(cases, [&](int id) {
    const results::CaseHistory& known = history_.cases[id];
    if (known.is_settled()) return true;
    if (batch.observes) return known.observation.has_value();
    if (plan_.only_round) return known.rounds.contains(*plan_.only_round);
    // Launches by hand number their rounds as they come.
    return known.rounds.contains(round) || std::ssize(known.rounds) >= plan_.launches_of(batch, id);
  });
  return cases;
}

PendingWork::Remainder PendingWork::remainder(const plan::Batch& batch,
                                              const Method& method) const {
  Remainder left;
  for (const int id : lacking(batch, 0)) {
    const Count launches =
        batch.observes || plan_.only_round
            ? 1
            : plan_.launches_of(batch, id) - std::ssize(history_.cases[id].rounds);
    left.launches = std::max(left.launches, launches);
    left.case_launches += batch.observes ? 0 : launches;
    left.time_ns +=
        static_cast<double>(launches) * plan::estimate_case_ns(plan_, batch, id, method);
  }
  left.time_ns += static_cast<double>(left.launches) * batch.start_up_ns;
  return left;
}

std::set<int> PendingWork::suspects() const {
  const auto algorithm_of = [&](int id) {
    const Case& which = plan_.cases[id];
    return std::tuple(which.call.collective, which.algorithm, which.library);
  };
  std::map<decltype(algorithm_of(0)), int> hangs;
  for (int id = 0; id < std::ssize(plan_.cases); ++id) {
    if (history_.cases[id].status == Status::timeout) ++hangs[algorithm_of(id)];
  }
  std::set<int> found;
  for (int id = 0; !hangs.empty() && id < std::ssize(plan_.cases); ++id) {
    if (history_.cases[id].status == Status::pending && hangs[algorithm_of(id)] >= 2) {
      found.insert(id);
    }
  }
  return found;
}

std::vector<std::string> PendingWork::dangerous_algorithms(const plan::Batch& batch) const {
  std::set<std::string> names;
  for (const int id : batch.cases) {
    const Status status = history_.cases[id].status;
    if (status == Status::timeout || status == Status::crashed) {
      names.insert(fmt::format("{} {}", name_of(plan_.cases[id].call.collective),
                               plan_.cases[id].algorithm));
    }
  }
  return {names.begin(), names.end()};
}

std::int64_t share_of_budget_ns(double left_ns, const PendingWork::Remainder& least,
                                const Method& method) {
  // Warm-up and the harness's own messages come on top of a case's time.
  constexpr double usable_share = 0.7;
  const double share_ns = usable_share * (left_ns - least.time_ns) /
                          static_cast<double>(std::max<Count>(least.case_launches, 1));
  if (share_ns >= static_cast<double>(method.time_per_case_ns)) return 0;
  return static_cast<std::int64_t>(std::max(share_ns, 1.0));
}

}  // namespace collscope::driver
