#include "analysis/explanation.hpp"

#include <collscope/error.hpp>

#include "formats/exchange/algorithm_files.hpp"
#include "model/algorithm_id.hpp"
#include "plan/call_cost.hpp"

namespace collscope::analysis {
namespace {

// The overlapping executor waits for a message in a later step than the one that starts it.
std::optional<StageGraph> stage_graph_of(const Case& which, const CallProfile& profile,
                                         const results::RankLocations& ranks) {
  if (!abilities_of(which.algorithm).has_schedules || profile.ranks.size() < ranks.nodes.size() ||
      AlgorithmId(which.algorithm).executor == "overlap") {
    return std::nullopt;
  }
  try {
    return build_stage_graph(exchange::choose_algorithm(which), which.call, Placement(ranks.nodes),
                             profile);
  } catch (const InputError&) {
    // The run has outlived its algorithm's file. The path's basis says that it is not followed.
    return std::nullopt;
  }
}

// Counting walks every message of every rank, which `collscope traffic` does on request.
bool has_too_many_messages(const Case& which) {
  constexpr int most_ranks = 4096;
  constexpr double most_messages = 1 << 23;
  const int ranks = which.call.world_ranks();
  return ranks > most_ranks || ranks * plan::work_of(which, 1).messages > most_messages;
}

void add_phases(Explanation& it, results::Breakdown& breakdown, const results::RankLocations& ranks,
                Sync sync) {
  const results::Row& row = *it.row;
  const CallProfile typical = std::exchange(breakdown.typical, {});
  const auto graph = stage_graph_of(row.which, typical, ranks);
  it.path = graph ? find_critical_path(*graph, sync, typical.clock_error_ns)
                  : busiest_rank(breakdown.profile);
  it.slow_ranks = results::find_slow_ranks(breakdown.profile, row.oversubscribed);
  it.bound_ns = results::lower_bound_ns(row.which.call, row.nodes, breakdown.profile.links);
}

}  // namespace

std::vector<Explanation> explain_cases(const LoadedRun& run, const std::vector<int>& ids,
                                       Networks* networks) {
  std::vector<Explanation> cases;
  const auto locations = std::make_shared<std::map<int, results::RankLocations>>();
  for (const int id : ids) {
    const results::Row& row = run.summary.rows[id];
    if (!row.estimate) continue;
    const results::CaseHistory& known = run.history.cases[id];
    Explanation& it = cases.emplace_back(Explanation{&row});
    it.breakdown = results::read_breakdown(run.directory, row.which, known);
    const int launch = it.breakdown ? it.breakdown->launch : known.rounds.begin()->second.launch;
    const int ranks = row.which.call.world_ranks();
    const auto locations_of = [&](int number) -> const results::RankLocations& {
      if (!locations->contains(number))
        (*locations)[number] = run.directory.launch(number).read_rank_locations(ranks);
      return locations->at(number);
    };
    it.locations = locations;
    it.hosts = locations_of(launch).hosts;
    if (it.breakdown) {
      it.timeline_hosts = locations_of(it.breakdown->timeline_launch).hosts;
      add_phases(it, *it.breakdown, locations_of(launch), run.summary.method.sync);
    }
    if (networks == nullptr) continue;
    it.has_uncounted_traffic = has_too_many_messages(row.which);
    if (it.has_uncounted_traffic) continue;
    const topology::Network& network = networks->of_launch(run.directory, launch, ranks);
    if (network.groups().domains.size() == 1) continue;
    const CaseMessages messages = CaseMessages::of(run.directory, row.which, known);
    const topology::Traffic traffic = messages.traffic_on(network);
    if (messages.are_known()) it.global_bytes = traffic.across.back().bytes;
    it.busiest_link = traffic.busiest_link();
  }
  if (cases.empty()) throw InputError("none of these cases has a time; `collscope show` says why");
  return cases;
}

}  // namespace collscope::analysis
