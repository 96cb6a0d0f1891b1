#include "analysis/stage_graph.hpp"

#include <algorithm>
#include <map>

#include "schedule/lowering.hpp"

namespace collscope::analysis {
namespace {

constexpr std::size_t most_message_ends = 1 << 23;

// These are the regions that the executor marks. A message knows only its partner's rank so far.
std::vector<TimedStage> plan_stages(const Schedule& schedule, const Call& call, int group) {
  const Count element_bytes = size_bytes(call.datatype);
  std::vector<TimedStage> stages;
  int number = 0;
  for (const Step& step : schedule.steps) {
    const Step lowered = lower(step, schedule);
    for (const auto& [region, operations] : regions_of(lowered, ++number, element_bytes)) {
      const bool is_named = region.phase != nullptr && *region.phase != '\0';
      TimedStage& planned = stages.emplace_back();
      planned.stage = {std::string(is_named ? region.phase : name_of(call.collective)), number,
                       number, region.activity, region.bytes};
      for (const Operation& op : operations) {
        if (!op.is_transfer()) continue;
        planned.messages.push_back({{call.split.world_rank(group, op.peer, call.ranks)},
                                    op.count * element_bytes,
                                    op.is_outgoing()});
      }
    }
  }
  return stages;
}

// A long schedule is stored in runs of steps. A run's time is divided as in the rank's timeline,
// or equally if that is incomplete. Returns false if the stored stages are not the planned ones.
bool assign_times(std::vector<TimedStage>& planned, const RankProfile& stored, bool& is_estimated) {
  const bool has_timeline = stored.timeline.size() == planned.size();
  // A stage that was too short for the clock must not make the weights add up to nothing.
  const auto weight = [&](std::size_t i) {
    return has_timeline ? std::max(stored.timeline[i].time_ns, 1e-3) : 1.0;
  };
  std::size_t assigned = 0;
  for (const Stage& run : stored.stages) {
    std::vector<std::size_t> parts;
    Count bytes = 0;
    double weights = 0;
    const auto first = std::ranges::partition_point(
        planned, [&](const TimedStage& it) { return it.stage.step < run.step; });
    for (auto it = first; it != planned.end() && it->stage.step <= run.last_step; ++it) {
      if (it->stage.activity != run.activity || it->stage.phase != run.phase) continue;
      weights += weight(parts.emplace_back(it - planned.begin()));
      bytes += it->stage.bytes;
    }
    if (parts.empty() || bytes != run.bytes) return false;
    for (const std::size_t i : parts) planned[i].stage.time_ns = run.time_ns * weight(i) / weights;
    assigned += parts.size();
    is_estimated = is_estimated || (!has_timeline && run.last_step > run.step);
  }
  double now_ns = stored.arrival_ns;
  for (TimedStage& it : planned) it.start_ns = std::exchange(now_ns, now_ns + it.stage.time_ns);
  return assigned == planned.size();
}

// Messages between two ranks match in the order in which they were written.
bool match_messages(StageGraph& graph) {
  using Ends = std::vector<std::pair<int, MessageEnd*>>;
  std::map<std::pair<int, int>, std::pair<Ends, Ends>> channels;
  for (int rank = 0; rank < std::ssize(graph.ranks); ++rank) {
    for (int index = 0; index < std::ssize(graph.ranks[rank]); ++index) {
      for (MessageEnd& end : graph.ranks[rank][index].messages) {
        const int peer = end.partner.rank;
        (end.is_outgoing ? channels[{rank, peer}].first : channels[{peer, rank}].second)
            .emplace_back(index, &end);
      }
    }
  }
  for (const auto& [ranks, ends] : channels) {
    const auto& [sends, receives] = ends;
    if (sends.size() != receives.size()) return false;
    for (std::size_t i = 0; i < sends.size(); ++i) {
      sends[i].second->partner.index = receives[i].first;
      receives[i].second->partner.index = sends[i].first;
    }
  }
  return true;
}

}  // namespace

std::optional<StageGraph> build_stage_graph(const ChosenAlgorithm& chosen, const Call& call,
                                            const Placement& world, const CallProfile& profile) {
  StageGraph graph;
  std::size_t message_ends = 0;
  for (int rank = 0; rank < call.world_ranks(); ++rank) {
    std::vector<TimedStage>& stages = graph.ranks.emplace_back();
    const Split::Seat seat = call.split.seat_of(rank, call.ranks);
    if (!seat.is_idle) stages = plan_stages(chosen.build(call, world, rank), call, seat.group);
    if (stages.empty()) continue;
    for (const TimedStage& it : stages) message_ends += it.messages.size();
    if (message_ends > most_message_ends) return std::nullopt;
    if (!assign_times(stages, profile.ranks[rank], graph.is_estimated)) return std::nullopt;
  }
  return message_ends > 0 && match_messages(graph) ? std::optional(std::move(graph)) : std::nullopt;
}

}  // namespace collscope::analysis
