#include "workload/script.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::workload {
namespace {

class CallMatcher {
 public:
  explicit CallMatcher(const Workload& workload) : workload_(workload) {
    constexpr Count most_events = 50'000'000;
    Count events = 0;
    for (const RankProgram& rank : workload.ranks) events += std::ssize(*rank.events);
    if (events > most_events)
      throw InputError(
          "the ranks together have over 50 million calls, the limit; take fewer steps");
    for (const RankProgram& rank : workload.ranks) match(rank);
    for (const MatchedGroup& group : matched_) {
      if (group.calls.empty() || group.ranks_seen == group.members) continue;
      throw InputError(fmt::format(
          "a group of rank {} has {}, and {} of them know it; were they traced together?",
          group.first_rank, support::plural(group.members, "rank"), group.ranks_seen));
    }
  }

  Script build(Memory memory, double scale) {
    const auto scaled = [&](Count it) {
      return static_cast<Count>(std::ceil(std::min(static_cast<double>(it) * scale, 1e15)));
    };
    std::map<CallKind, int> kinds;
    std::vector<std::vector<int>> kinds_by_group(matched_.size());
    for (std::size_t id = 0; id < matched_.size(); ++id) {
      for (auto [event, name] : matched_[id].calls) {
        event.bytes = scaled(event.bytes);
        const CallKind kind{static_cast<int>(id),
                            runnable_call(event, matched_[id].members, memory), *name,
                            event.is_message, is_tunable(workload_.header, event)};
        const bool is_empty =
            kind.call.ranks == 1 || (event.bytes == 0 && event.collective != Collective::barrier);
        if (!is_empty && kinds.try_emplace(kind, kinds.size()).second)
          script_.kinds.push_back(kind);
        kinds_by_group[id].push_back(is_empty ? -1 : kinds[kind]);
      }
    }
    for (const auto& [section, events] : workload_.ranks) {
      const std::vector<int>& ids = group_ids_[script_.events.size()];
      std::vector<ReplayEvent>& replayed = script_.events.emplace_back();
      std::map<int, std::size_t> made;
      std::vector<int> calls;
      for (const Event& event : *events) {
        const int position = static_cast<int>(replayed.size());
        if (event.is_wait()) {
          replayed.push_back({scaled(event.gap_ns), -1, calls[event.awaited]});
          continue;
        }
        const int id = ids[event.group];
        calls.push_back(position);
        replayed.push_back({scaled(event.gap_ns), kinds_by_group[id][made[id]++],
                            event.is_blocking ? position : -1});
      }
      replayed.push_back({scaled(section.tail_ns)});
    }
    return std::move(script_);
  }

 private:
  struct MatchedGroup {
    int members;
    int first_rank;
    int ranks_seen = 0;
    std::deque<std::pair<Event, const std::string*>> calls{};
  };

  void match(const RankProgram& rank) {
    std::vector<int>& ids = group_ids_.emplace_back();
    std::map<int, std::size_t> made;
    for (const RankGroup& group : rank.section.groups) {
      const auto [entry, is_new] = by_members_.try_emplace(group.members, matched_.size());
      if (is_new) matched_.push_back({group.size(), rank.section.rank});
      if (is_new) script_.groups.push_back(group);
      ids.push_back(entry->second);
      made[entry->second] = 0;
    }
    for (const Event& event : *rank.events) {
      if (event.is_wait()) continue;
      MatchedGroup& group = matched_[ids[event.group]];
      const std::size_t position = made[ids[event.group]]++;
      if (group.ranks_seen == 0)
        group.calls.emplace_back(event, &rank.section.groups[event.group].name);
      if (position < group.calls.size())
        agree(group.calls[position].first, event, rank.section.rank, position);
    }
    for (const auto& [id, calls] : made) {
      MatchedGroup& group = matched_[id];
      ++group.ranks_seen;
      if (calls == group.calls.size()) continue;
      throw InputError(fmt::format(
          "in a group of {}, rank {} makes {} and rank {} makes {}; was a trace cut short?",
          group.members, group.first_rank, support::plural(std::ssize(group.calls), "call"),
          rank.section.rank, calls));
    }
  }

  // With uneven blocks, ranks give different sizes, and the largest is used.
  static void agree(Event& known, const Event& own, int rank, std::size_t position) {
    known.bytes = std::max(known.bytes, own.bytes);
    if (known.collective == own.collective && known.root == own.root) return;
    throw InputError(
        fmt::format("call {} of a group is {} on rank {}, and {} on others, or has another root; "
                    "were they traced together?",
                    position + 1, name_of(own.collective), rank, name_of(known.collective)));
  }

  const Workload& workload_;
  Script script_;
  std::map<std::vector<int>, int> by_members_;
  std::vector<MatchedGroup> matched_;
  std::vector<std::vector<int>> group_ids_;
};

}  // namespace

Call runnable_call(const Event& event, int ranks, Memory memory) {
  const bool is_on_device = memory == Memory::device;
  Call call{.collective = base_of(event.collective), .ranks = ranks, .memory = memory};
  if (call.collective == Collective::barrier && !is_on_device) return call;
  if (call.collective == Collective::barrier) call.collective = Collective::allreduce;
  const Count blocks = has_blocks(call.collective) ? ranks : 1;
  if (reduces(call.collective)) {
    // NCCL lacks the 16-bit integers, and MPI the 16-bit floats.
    const bool has_kernel =
        size_bytes(event.datatype) != 2 || is_integer(event.datatype) != is_on_device;
    if (event.op && has_kernel) call.datatype = event.datatype;
    if (event.op && (is_on_device ? *event.op <= Op::max : *event.op < Op::avg) &&
        is_defined_on(*event.op, call.datatype))
      call.op = *event.op;
  } else if (event.bytes % (4 * blocks) != 0) {
    call.datatype = Datatype::uint8;
  }
  call.root = has_root(call.collective) ? std::min(event.root, ranks - 1) : 0;
  call.in_place = event.in_place && call.collective == Collective::allreduce;
  call.count = std::max<Count>(event.bytes / size_bytes(call.datatype) / blocks, 1) * blocks;
  return call;
}

Script script_of(const Workload& workload, Memory memory, double scale) {
  return CallMatcher(workload).build(memory, scale);
}

}  // namespace collscope::workload
