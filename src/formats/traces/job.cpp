#include "formats/traces/job.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/ranges.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

// PyTorch and Chakra end a file's name with its rank: `_dump_12`, `chakra.3.et`.
std::optional<int> rank_in_name(const std::string& name) {
  constexpr const char* digits = "0123456789";
  const std::size_t last = name.find_last_of(digits);
  if (last == std::string::npos) return std::nullopt;
  const std::size_t first = name.find_last_not_of(digits, last) + 1;
  if (last - first >= 6) return std::nullopt;
  return static_cast<int>(support::parse_integer(name.substr(first, last + 1 - first)));
}

void leave_out_used(ParsedTrace& trace, Count count, std::string_view reason) {
  trace.account.use(-count);
  trace.account.leave_out(reason, trace.header.name, count);
}

}  // namespace

void TracedJob::add(ParsedTrace trace) {
  if (!traces_.empty()) {
    const ParsedTrace& first = traces_.front();
    const std::string& source = trace.header.source;
    if (source != first.header.source) {
      throw InputError(
          fmt::format("{} is of the kind {}, and {} of the kind {}; give the files of one kind",
                      trace.path.string(), source, first.path.string(), first.header.source));
    }
    if (source == "nccl") return skip(trace.path, "only the first of NCCL's logs is read");
    if (source == "aicb" || source == "tracelens")
      throw InputError(trace.path.string() +
                       " is a second table, and tables do not combine; give one");
    if (ranks_ > 0 && trace.header.ranks > 0 && trace.header.ranks != ranks_) {
      throw InputError(fmt::format(
          "{} is of a job of {}, and an earlier file of one of {}; give one job's files",
          trace.path.string(), support::plural(trace.header.ranks, "rank"), ranks_));
    }
  }
  ranks_ = std::max(ranks_, trace.header.ranks);
  files_.use();
  traces_.push_back(std::move(trace));
}

void TracedJob::skip(const fs::path& path, std::string_view reason) {
  files_.leave_out(reason, path.string());
}

void TracedJob::number_ranks() {
  if (traces_.empty()) refuse("there is no trace of communication among the files");
  bool uses_names = false;
  for (ParsedTrace& trace : traces_) {
    if (!trace.rank && traces_.size() > 1) {
      uses_names = true;
      if (!(trace.rank = rank_in_name(trace.header.name))) {
        throw InputError(trace.path.string() +
                         " does not say which rank wrote it; make the rank the last number in each "
                         "file's name, or give one file");
      }
    }
    trace.section.rank = trace.rank.value_or(0);
  }
  if (uses_names)
    notes_.emplace_back("Each file's rank is taken to be the last number in its name");
  std::ranges::stable_sort(traces_, {}, &ParsedTrace::rank);
  const auto twin = std::ranges::adjacent_find(traces_, {}, &ParsedTrace::rank);
  if (twin == traces_.end()) return;
  throw InputError(
      fmt::format("{} is a second trace of rank {}, after {}; give one file for each rank",
                  twin[1].path.string(), twin->section.rank, twin->path.string()));
}

std::string TracedJob::complete_groups(int asked_ranks) {
  const int files = static_cast<int>(traces_.size());
  int largest = 0;
  for (const ParsedTrace& trace : traces_) {
    for (const workload::RankGroup& group : trace.section.groups)
      largest = std::max(largest, group.size());
  }
  const int ranks = ranks_ > 0 ? ranks_ : asked_ranks > 0 ? asked_ranks : std::max(largest, files);
  if (files != ranks || traces_.back().section.rank != ranks - 1)
    return "not every rank's trace was given";
  for (ParsedTrace& trace : traces_) {
    const int rank = trace.section.rank;
    for (workload::RankGroup& group : trace.section.groups) {
      if (group.members.empty() && group.size() == 1) group.members = {rank};
      if (group.members.empty() && group.size() == ranks) {
        workload::require_group_limit(ranks, ranks);
        group.members.resize(ranks);
        std::iota(group.members.begin(), group.members.end(), 0);
      }
      if (group.members.empty()) return "the traces do not say which ranks are in each group";
      if (std::ranges::count(group.members, rank) != 1 || std::ranges::max(group.members) >= ranks)
        return "the groups in a trace do not fit its rank";
    }
  }
  ranks_ = ranks;
  return "";
}

// Each rank's flight recorder starts and ends at another call.
void TracedJob::keep_common_calls() {
  using Key = std::tuple<std::string, int, Count>;
  const auto key_of = [](const ParsedTrace& trace, std::size_t i) {
    const workload::RankGroup& group = trace.section.groups[trace.events[i].group];
    return Key{group.name, group.members.front(), trace.sequence[i]};
  };
  // By rank, since the calls of a batch share their number.
  std::map<Key, std::map<int, int>> holders;
  for (const ParsedTrace& trace : traces_) {
    for (std::size_t i = 0; i < trace.sequence.size(); ++i)
      ++holders[key_of(trace, i)][trace.section.rank];
  }
  for (ParsedTrace& trace : traces_) {
    if (trace.sequence.empty()) continue;
    workload::Events common;
    for (std::size_t i = 0; i < trace.events.size(); ++i) {
      const std::map<int, int>& calls = holders[key_of(trace, i)];
      const auto is_alike = [&](const auto& it) { return it.second == calls.begin()->second; };
      if (std::ssize(calls) == trace.section.groups[trace.events[i].group].size() &&
          std::ranges::all_of(calls, is_alike))
        common.push_back(trace.events[i]);
    }
    leave_out_used(trace, std::ssize(trace.events) - std::ssize(common),
                   "another rank's dump lacks the call");
    trace.events = std::move(common);
  }
}

std::vector<std::string> TracedJob::account_lines() const {
  std::vector<std::string> lines;
  if (files_.used() != 1 || files_.left_out() > 0) lines = files_.lines();
  if (traces_.empty()) return lines;
  support::Account all = traces_.front().account;
  for (std::size_t i = 1; i < traces_.size(); ++i) all.merge(traces_[i].account);
  if (all.used() + all.left_out() > 0) std::ranges::move(all.lines(), std::back_inserter(lines));
  return lines;
}

void TracedJob::refuse(std::string_view cause) const {
  std::string message = traces_.size() == 1 ? traces_[0].path.string() + ": " : "";
  message += fmt::format("{}; see docs/workloads.md for how to trace calls", cause);
  for (const std::string& line : account_lines()) message += "\n  " + line;
  throw InputError(message);
}

SourceWorkload TracedJob::join(std::span<ParsedTrace> traces) {
  SourceWorkload joined{{traces.front().header}};
  workload::WorkloadHeader& header = joined.workload.header;
  header.ranks = ranks_;
  Count stray_kernels = 0;
  double stray_ns = 0;
  for (ParsedTrace& trace : traces) {
    for (const std::string& note : trace.header.notes) {
      if (std::ranges::count(header.notes, note) == 0) header.notes.push_back(note);
    }
    stray_kernels += trace.stray_kernels;
    stray_ns += trace.stray_ns;
    joined.listed[trace.section.rank] = std::move(trace.listed);
    joined.workload.ranks.push_back(
        {std::move(trace.section),
         std::make_shared<const workload::Events>(std::move(trace.events))});
  }
  header.notes.insert(header.notes.end(), notes_.begin(), notes_.end());
  if (stray_kernels > 0) {
    header.notes.push_back(fmt::format("The figures lack {} ({})",
                                       support::plural(stray_kernels, "NCCL kernel"),
                                       support::format_time(stray_ns)));
  }
  joined.account = account_lines();
  for (std::string& line : joined.account) line[0] = support::to_upper(line.substr(0, 1))[0];
  return joined;
}

SourceWorkload TracedJob::as_traced() && {
  number_ranks();
  const auto has_calls = [](const ParsedTrace& it) {
    return !it.events.empty() || !it.listed.empty();
  };
  if (std::ranges::any_of(traces_, has_calls)) return join(traces_);
  const ParsedTrace& first = traces_.front();
  refuse(first.account.left_out() > 0 ? "none of its communication could be read as a call"
         : first.header.source == "nccl"
             ? "no line logs a call; NCCL prints them with NCCL_DEBUG_SUBSYS=COLL,INIT"
             : "nothing in it has the name of a communication call");
}

SourceWorkload TracedJob::for_replay(int asked_ranks) && {
  number_ranks();
  const auto has_events = [](const ParsedTrace& it) { return !it.events.empty(); };
  const auto first = std::ranges::find_if(traces_, has_events);
  if (first == traces_.end()) {
    if (traces_.front().account.left_out() == 0) return std::move(*this).as_traced();
    refuse("none of its communication can be replayed");
  }
  const std::string obstacle = complete_groups(asked_ranks);
  if (obstacle.empty()) {
    keep_common_calls();
    if (std::ranges::any_of(traces_, has_events)) return join(traces_);
    refuse("no call is in the dumps of all its ranks; give one rank's file");
  }
  for (auto it = first + 1; it != traces_.end(); ++it)
    leave_out_used(*it, it->account.used(), "the first rank stands for all, since " + obstacle);
  SourceWorkload one = join({first, 1});
  one.needs_mirroring = true;
  return one;
}

}  // namespace collscope::traces
