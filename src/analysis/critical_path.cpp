#include "analysis/critical_path.hpp"

#include <algorithm>
#include <limits>

#include "results/breakdown.hpp"

namespace collscope::analysis {
namespace {

// Less than this is rounding in the stored times.
constexpr double least_stage_ns = 1;

// A library sends short messages eagerly, without waiting for their receiver. The longest message
// whose send ended before its receive began shows how far that goes; -1 means that none did.
Count longest_eager_bytes(const StageGraph& graph, double clock_error_ns) {
  Count longest = -1;
  for (const std::vector<TimedStage>& stages : graph.ranks) {
    for (const TimedStage& own : stages) {
      for (const auto& [partner, bytes, is_outgoing] : own.messages) {
        const double lead_ns = graph.at(partner).start_ns - own.end_ns();
        if (is_outgoing && lead_ns > clock_error_ns + least_stage_ns) {
          longest = std::max(longest, bytes);
        }
      }
    }
  }
  return longest;
}

// Of a stage and the partners that it has to wait for, the one that began last.
StageId last_to_begin(const StageGraph& graph, StageId id, Count eager_bytes) {
  StageId last = id;
  for (const auto& [partner, bytes, is_outgoing] : graph.at(id).messages) {
    const double start_ns = graph.at(partner).start_ns;
    if (is_outgoing && (bytes <= eager_bytes || start_ns >= graph.at(id).end_ns())) continue;
    if (start_ns > graph.at(last).start_ns) last = partner;
  }
  return last;
}

struct TimedSpan {
  double start_ns = 0;
  StageId last{};
};

TimedSpan timed_span(const StageGraph& graph, Sync sync) {
  double first_entry_ns = std::numeric_limits<double>::max();
  for (const std::vector<TimedStage>& stages : graph.ranks) {
    if (!stages.empty()) first_entry_ns = std::min(first_entry_ns, stages.front().start_ns);
  }
  TimedSpan span;
  double longest_ns = std::numeric_limits<double>::lowest();
  for (int rank = 0; rank < std::ssize(graph.ranks); ++rank) {
    const std::vector<TimedStage>& stages = graph.ranks[rank];
    if (stages.empty()) continue;
    const double start_ns = sync == Sync::window ? first_entry_ns : stages.front().start_ns;
    if (stages.back().end_ns() - start_ns <= longest_ns) continue;
    longest_ns = stages.back().end_ns() - start_ns;
    span = {start_ns, {rank, static_cast<int>(stages.size()) - 1}};
  }
  return span;
}

double own_work_ns(const RankProfile& rank) {
  std::vector<Stage> stages = rank.stages;
  std::erase_if(stages, [](const Stage& it) { return it.activity == Activity::communication; });
  return results::total_ns(stages);
}

}  // namespace

std::vector<Stage> CriticalPath::stages() const {
  std::vector<Stage> all;
  all.reserve(links.size());
  for (const PathStage& link : links) all.push_back(link.stage);
  return all;
}

const char* name_of(CriticalPath::Basis basis) {
  constexpr std::array names{"chain", "estimated_chain", "one_rank"};
  return names.at(static_cast<std::size_t>(basis));
}

CriticalPath find_critical_path(const StageGraph& graph, Sync sync, double clock_error_ns) {
  std::size_t all_stages = 0;
  for (const std::vector<TimedStage>& stages : graph.ranks) all_stages += stages.size();
  const Count eager_bytes = longest_eager_bytes(graph, clock_error_ns);
  const TimedSpan span = timed_span(graph, sync);
  CriticalPath path{graph.is_estimated ? CriticalPath::Basis::estimated_chain
                                       : CriticalPath::Basis::chain};
  StageId id = span.last;
  double now_ns = graph.at(id).end_ns();
  // Only schedules that could deadlock have a cycle, and the count of stages ends a walk in one.
  for (; id.index >= 0 && path.links.size() < all_stages; --id.index) {
    PathStage link{id.rank, graph.at(id).stage};
    id = last_to_begin(graph, id, eager_bytes);
    const double start_ns = graph.at(id).start_ns;
    // The clocks of two ranks may disagree by more than a short message takes.
    link.stage.time_ns = std::max(now_ns - std::max(start_ns, span.start_ns), 0.0);
    now_ns -= link.stage.time_ns;
    path.links.push_back(std::move(link));
    if (start_ns < span.start_ns) break;
  }
  if (const double late_ns = now_ns - span.start_ns; late_ns >= least_stage_ns) {
    path.links.push_back({id.rank, {"late start", 0, 0, Activity::communication, 0, late_ns}});
  }
  std::ranges::reverse(path.links);
  return path;
}

CriticalPath busiest_rank(const CallProfile& profile) {
  const auto time_ns = [](const RankProfile& rank) { return results::total_ns(rank.stages); };
  const auto busiest = std::ranges::max_element(profile.ranks, {}, [&](const RankProfile& rank) {
    return std::tuple(own_work_ns(rank), rank.stages.size(), time_ns(rank));
  });
  const auto longest = std::ranges::max_element(profile.ranks, {}, time_ns);
  CriticalPath path{CriticalPath::Basis::one_rank};
  for (const Stage& stage : busiest->stages) {
    path.links.push_back({busiest->rank, stage});
  }
  if (const double rest_ns = time_ns(*longest) - time_ns(*busiest); rest_ns >= least_stage_ns) {
    path.links.push_back({longest->rank, {"other ranks", 0, 0, Activity::other, 0, rest_ns}});
  }
  return path;
}

}  // namespace collscope::analysis
