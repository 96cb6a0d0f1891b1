#include "workload/profile.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include <collscope/error.hpp>

#include "workload/ideal_run.hpp"

namespace collscope::workload {
namespace {

double recorded_ns(const RankProgram& rank) {
  auto total_ns = static_cast<double>(rank.section.tail_ns);
  for (const Event& event : *rank.events)
    total_ns += static_cast<double>(event.gap_ns + event.time_ns);
  return total_ns;
}

}  // namespace

Profile profile_of(const Workload& workload) {
  if (!workload.header.is_recorded()) {
    throw InputError(
        "only a recording has the times for a profile; make one with `collscope record`, or list "
        "this workload's calls with `collscope replay --summary`");
  }
  Profile profile{workload.header};
  const double share = 1.0 / static_cast<double>(workload.ranks.size());
  std::map<std::tuple<Collective, bool, int, int>, ProfiledCalls> kinds;
  const std::vector<std::int64_t> ends_ns =
      run_ideally(workload, [&](const RankSection& rank, const Event& call, CallTime time) {
        const int ranks = rank.groups[call.group].size();
        const int band =
            static_cast<int>(std::bit_width(static_cast<std::uint64_t>(call.bytes) | 32U) + 1) / 2;
        ProfiledCalls& kind =
            kinds
                .try_emplace({call.collective, call.is_blocking, ranks, band},
                             ProfiledCalls{call.collective, call.is_blocking, ranks, call.bytes})
                .first->second;
        kind.from_bytes = std::min(kind.from_bytes, call.bytes);
        kind.to_bytes = std::max(kind.to_bytes, call.bytes);
        kind.calls += share;
        kind.waiting_ns += share * static_cast<double>(time.waiting_ns);
        kind.transfer_ns += share * static_cast<double>(time.transfer_ns);
      });
  for (const auto& [key, kind] : kinds) {
    profile.calls.push_back(kind);
    profile.waiting_ns += kind.waiting_ns;
    profile.transfer_ns += kind.transfer_ns;
  }
  std::ranges::stable_sort(profile.calls, std::greater{}, &ProfiledCalls::transfer_ns);
  // Calls that have no event are taken to be transfer in the same proportion as the others.
  const double timed_ns = profile.waiting_ns + profile.transfer_ns;
  const double transfer_share = timed_ns > 0 ? profile.transfer_ns / timed_ns : 1;
  double ideal_ns = 1;
  for (std::size_t r = 0; r < workload.ranks.size(); ++r) {
    const RankSection& rank = workload.ranks[r].section;
    const auto left_out_ns = static_cast<double>(rank.left_out_ns);
    profile.run_ns = std::max({profile.run_ns, recorded_ns(workload.ranks[r]), 1.0});
    profile.left_out_ns += share * left_out_ns;
    if (rank.messages_ns)
      profile.messages_ns =
          profile.messages_ns.value_or(0) + share * static_cast<double>(*rank.messages_ns);
    ideal_ns = std::max(ideal_ns, static_cast<double>(ends_ns[r]) - transfer_share * left_out_ns);
  }
  profile.best_speedup = std::max(profile.run_ns / ideal_ns, 1.0);
  return profile;
}

}  // namespace collscope::workload
