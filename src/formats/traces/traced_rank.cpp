#include "formats/traces/traced_rank.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

// The group's size that a call's two sizes imply: 0 if they say nothing, and -1 if no size fits.
int implied_size(const TracedCall& call) {
  if (!call.whole_bytes || call.block_bytes.value_or(0) == 0) return 0;
  const Count blocks = *call.whole_bytes / *call.block_bytes;
  const bool fits = blocks * *call.block_bytes == *call.whole_bytes;
  return fits && blocks > 0 && blocks <= support::max_ranks ? static_cast<int>(blocks) : -1;
}

}  // namespace

void TracedCall::set_bytes(std::optional<Count> input, std::optional<Count> output) {
  using enum Collective;
  const std::optional<Collective> collective = traced_collective(operation);
  if (collective == allgather || collective == gather) {
    block_bytes = input;
    // Only the root of a gather has an output.
    if (output > 0) whole_bytes = output;
    return;
  }
  if (collective != scatter) whole_bytes = input;
  if (collective == scatter || collective == reduce_scatter) block_bytes = output;
}

TracedRank::TracedRank(const fs::path& path, const WorkloadOptions& options, const char* source,
                       const char* unit, const char* place)
    : trace{.path = path,
            .header = {path.filename(), source, ""},
            .account = support::Account(unit)},
      options_(options),
      place_(place) {}

void TracedRank::add(const TracedCall& call, TraceItems items, Count repeats) {
  const std::optional<Collective> collective = traced_collective(call.operation);
  const std::string name(collective ? name_of(*collective) : traced_message(call.operation));
  if (name.empty())
    return leave_out(fmt::format("collscope has no operation \"{:.40}\"", call.operation), items);
  const int implied = implied_size(call);
  const int size = call.group_size > 0 ? call.group_size : std::max(implied, 0);
  // Where a file names no groups, each size stands for one, or else each collective.
  const std::string group = !call.group.empty() ? call.group
                            : size > 0          ? fmt::format("of_{}", size)
                                                : name;
  int& known = sizes_[group];
  if (call.group_size > 0 && known > 0 && size != known) {
    throw InputError(fmt::format("group {} has {} here, and {} before", group,
                                 support::plural(size, "rank"), known));
  }
  if (known == 0) known = size;
  if (implied != 0 && implied != known)
    return leave_out("input and output do not fit the size of the group", items);
  if (!collective ||
      (*collective != Collective::barrier && !call.whole_bytes && !call.block_bytes)) {
    list(call, name, group, repeats);
    return leave_out(collective ? "calls without a size are listed by --summary, and not replayed"
                                : "sends and receives are listed by --summary, and not replayed",
                     items);
  }
  workload::Event event = call.event;
  event.collective = *collective;
  event.group = position_of(group);
  if (!has_root(*collective)) event.root = 0;
  if (*collective != Collective::barrier)
    event.bytes = call.whole_bytes ? *call.whole_bytes : *call.block_bytes;
  trace.events.insert(trace.events.end(), repeats, event);
  is_block_.insert(is_block_.end(), repeats, !call.whole_bytes && event.bytes > 0);
  if (call.span) spans_.push_back(*call.span);
  if (call.sequence) trace.sequence.push_back(*call.sequence);
  trace.account.use(items.count);
}

void TracedRank::list(const TracedCall& call, const std::string& name, const std::string& group,
                      Count repeats) {
  CallTotal& total = listed_[{name, group, call.whole_bytes.has_value()}];
  const std::int64_t time_ns =
      call.span ? call.span->end_ns - call.span->start_ns : call.event.time_ns;
  for (Count i = 0; i < repeats; ++i) total.add(call.whole_bytes.value_or(0), time_ns);
}

void TracedRank::leave_out(std::string_view reason, TraceItems items) {
  trace.account.leave_out(
      reason, fmt::format("{} {} of {}", place_, items.place, trace.header.name), items.count);
}

void TracedRank::note(std::string text) {
  std::vector<std::string>& notes = trace.header.notes;
  if (std::ranges::count(notes, text) == 0) notes.push_back(std::move(text));
}

int TracedRank::position_of(const std::string& group) {
  const auto [entry, is_new] = positions_.try_emplace(group, trace.section.groups.size());
  if (is_new) trace.section.groups.push_back({.name = group});
  return entry->second;
}

void TracedRank::set_members(const std::string& group, std::vector<int> members) {
  if (std::vector<int>& known = members_[group]; known.empty()) known = std::move(members);
}

int TracedRank::size_of(const std::string& group) const {
  const auto known = sizes_.find(group);
  return known != sizes_.end() && known->second > 0 ? known->second : options_.shape_of(group).size;
}

void TracedRank::complete_groups() {
  for (workload::RankGroup& group : trace.section.groups) {
    group.stated_size = size_of(group.name);
    if (std::ssize(members_[group.name]) == group.stated_size)
      group.members = std::move(members_[group.name]);
  }
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    workload::Event& event = trace.events[i];
    const workload::RankGroup& group = trace.section.groups[event.group];
    if (is_block_[i] && group.size() == 0) ask_for_group_size(group.name);
    if (is_block_[i]) event.bytes = bounded_product(event.bytes, group.size());
    if (group.size() == 0 || event.root < group.size()) continue;
    throw InputError(fmt::format("a call has root {}, so group {} cannot have {}; see --group-size",
                                 event.root, group.name, support::plural(group.size(), "rank")));
  }
}

ParsedTrace TracedRank::finish(std::deque<Span> computing) {
  complete_groups();
  for (const auto& [key, total] : listed_) {
    const auto& [name, group, has_bytes] = key;
    trace.listed.push_back({name, group, size_of(group), has_bytes, total});
  }
  if (!spans_.empty()) {
    std::deque<TimedCall> calls;
    for (; !spans_.empty(); spans_.pop_front(), trace.events.pop_front())
      calls.push_back({spans_.front(), trace.events.front()});
    trace.section.tail_ns = place_calls(std::move(calls), std::move(computing), trace.events);
  }
  return std::move(trace);
}

void ask_for_group_size(const std::string& group) {
  throw InputError(
      fmt::format("the trace does not say how many ranks group {0} has; add --group-size {1}",
                  group, support::shell_quote(group + "=N")));
}

}  // namespace collscope::traces
