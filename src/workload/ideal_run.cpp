#include "workload/ideal_run.hpp"

#include <algorithm>
#include <map>

namespace collscope::workload {
namespace {

// Keeps the sums of a damaged file's times from overflowing.
constexpr std::int64_t longest_run_ns = std::int64_t{1} << 61U;

// One call of a group.
struct Rendezvous {
  int arrived = 0;
  int left = 0;
  std::int64_t latest_ns = 0;
  std::optional<std::int64_t> root_ns{};
};

// By the call's position among those of the group.
using GroupCalls = std::map<Count, Rendezvous>;

struct OpenCall {
  const Event* event;
  Count position;
};

class IdealRank {
 public:
  IdealRank(const RankProgram& program, std::map<std::vector<int>, GroupCalls>& all_groups)
      : section_(program.section), events_(*program.events), calls_made_(section_.groups.size()) {
    for (const RankGroup& group : section_.groups) groups_.push_back(&all_groups[group.members]);
  }

  bool has_ended() const { return next_ == events_.size(); }
  std::int64_t end_ns() const { return clock_ns_ + section_.tail_ns; }

  // Goes on until it needs a rank that has not arrived, and returns whether it got any further.
  // With `gives_up`, it does not wait for the first such rank.
  bool advance(const TakeCallTime& take, bool gives_up) {
    bool has_moved = false;
    for (; !has_ended(); ++next_, has_arrived_ = false) {
      const Event& event = events_[next_];
      if (!std::exchange(has_arrived_, true)) {
        arrive(event);
        has_moved = true;
      }
      if (!event.is_wait() && !event.is_blocking) continue;
      const auto call = open_.find(event.is_wait() ? event.awaited : calls_ - 1);
      if (call == open_.end()) continue;
      const std::optional<std::int64_t> ready_ns = ready_time(call->second);
      if (!ready_ns && !std::exchange(gives_up, false)) break;
      leave(call->second, event, ready_ns.value_or(0), take);
      open_.erase(call);
      has_moved = true;
    }
    // A program may free a request, or end it in a call that is not recorded.
    for (; has_ended() && !open_.empty(); open_.erase(open_.begin()))
      leave(open_.begin()->second, *open_.begin()->second.event, 0, take);
    return has_moved;
  }

 private:
  bool is_root_of(const Event& call) const {
    return section_.groups[call.group].members[call.root] == section_.rank;
  }

  void arrive(const Event& event) {
    clock_ns_ = std::min(clock_ns_ + event.gap_ns, longest_run_ns);
    if (event.is_wait()) return;
    const Count position = calls_made_[event.group]++;
    Rendezvous& meeting = (*groups_[event.group])[position];
    ++meeting.arrived;
    meeting.latest_ns = std::max(meeting.latest_ns, clock_ns_);
    if (is_root_of(event)) meeting.root_ns = clock_ns_;
    open_[calls_++] = {&event, position};
  }

  std::optional<std::int64_t> ready_time(const OpenCall& call) const {
    const Event& event = *call.event;
    const Rendezvous& meeting = groups_[event.group]->at(call.position);
    const Collective base = base_of(event.collective);
    if (base == Collective::bcast || base == Collective::scatter) return meeting.root_ns;
    if (has_root(base) && !is_root_of(event)) return 0;
    if (meeting.arrived < section_.groups[event.group].size()) return std::nullopt;
    return meeting.latest_ns;
  }

  void leave(const OpenCall& call, const Event& last, std::int64_t ready_ns,
             const TakeCallTime& take) {
    const Event& event = *call.event;
    const std::int64_t time_ns = last.time_ns + (last.is_wait() ? event.time_ns : 0);
    const std::int64_t waiting_ns = std::clamp<std::int64_t>(ready_ns - clock_ns_, 0, time_ns);
    clock_ns_ = std::max(clock_ns_, ready_ns);
    take(section_, event, {waiting_ns, time_ns - waiting_ns});
    GroupCalls& calls = *groups_[event.group];
    if (++calls.at(call.position).left == section_.groups[event.group].size())
      calls.erase(call.position);
  }

  const RankSection& section_;
  const Events& events_;
  std::vector<GroupCalls*> groups_;
  std::vector<Count> calls_made_;
  /// By the position among this rank's calls.
  std::map<Count, OpenCall> open_;
  Count calls_ = 0;
  std::size_t next_ = 0;
  bool has_arrived_ = false;
  std::int64_t clock_ns_ = 0;
};

}  // namespace

std::vector<std::int64_t> run_ideally(const Workload& workload, const TakeCallTime& take) {
  std::map<std::vector<int>, GroupCalls> groups;
  std::vector<IdealRank> ranks;
  ranks.reserve(workload.ranks.size());
  for (const RankProgram& program : workload.ranks) ranks.emplace_back(program, groups);
  // Ranks get stuck where another's recording was cut off, or its threads mixed the order of calls.
  for (bool is_stuck = false; !std::ranges::all_of(ranks, &IdealRank::has_ended);) {
    bool has_moved = false;
    for (IdealRank& rank : ranks)
      has_moved = rank.advance(take, is_stuck && !has_moved) || has_moved;
    is_stuck = !has_moved;
  }
  std::vector<std::int64_t> ends_ns;
  ends_ns.reserve(ranks.size());
  for (const IdealRank& rank : ranks) ends_ns.push_back(rank.end_ns());
  return ends_ns;
}

}  // namespace collscope::workload
