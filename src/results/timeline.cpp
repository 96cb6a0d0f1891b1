#include "results/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "support/json_file.hpp"

namespace collscope::results {
namespace {

void append_event(std::string& events, const support::Json& event) {
  events += (events.empty() ? "" : ",") + support::to_text(event);
}

// Whole nanoseconds keep a slice inside its parent after a viewer's own rounding.
support::Json slice(const std::string& name, const char* category, std::int64_t start_ns,
                    std::int64_t end_ns, int process, int thread) {
  return {{"name", name},
          {"cat", category},
          {"ph", "X"},
          {"ts", static_cast<double>(start_ns) / 1e3},
          {"dur", static_cast<double>(end_ns - start_ns) / 1e3},
          {"pid", process},
          {"tid", thread}};
}

support::Json track_name(const char* kind, const std::string& name, int process, int thread) {
  return {
      {"name", kind}, {"ph", "M"}, {"pid", process}, {"tid", thread}, {"args", {{"name", name}}}};
}

// Viewers take thread 0 for the idle task, and a thread with its process's id for the main one.
constexpr int first_thread_id = 2'000'000;

constexpr std::string_view timeline_start = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";

}  // namespace

bool Timeline::add(const std::string& title, const CallProfile& profile,
                   std::span<const std::string> hosts) {
  constexpr std::size_t most_bytes = 128 << 20;
  if (events_.size() > most_bytes) return false;
  for (const RankProfile& it : profile.ranks) {
    add_rank(title, it, track_of(hosts[it.rank], it.rank), first_thread_id + it.rank);
  }
  start_ns_ = end_ns_ += (end_ns_ - start_ns_) / 10 + 1;
  return true;
}

std::string Timeline::text() const {
  return fmt::format("{}{}]}}\n", timeline_start, events_);
}

// Other tools write Chrome's format too, but do not number their first thread as this one does.
bool is_timeline_file(const fs::path& file) {
  const std::string head = support::read_file(file, 0, 4096).value_or("");
  const std::string first_thread =
      fmt::format(R"({{"name":"thread_name","ph":"M","pid":1,"tid":{},)", first_thread_id);
  return head.starts_with(timeline_start) && head.find(first_thread) != std::string::npos;
}

int Timeline::track_of(const std::string& host, int rank) {
  const int process = static_cast<int>(std::ranges::find(hosts_, host) - hosts_.begin()) + 1;
  if (process > std::ssize(hosts_)) {
    hosts_.push_back(host);
    append_event(events_, track_name("process_name", host, process, 0));
  }
  if (tracks_.emplace(process, rank).second) {
    append_event(events_, track_name("thread_name", fmt::format("rank {}", rank), process,
                                     first_thread_id + rank));
  }
  return process;
}

void Timeline::add_rank(const std::string& title, const RankProfile& rank, int process,
                        int thread) {
  const std::vector<Stage>& stages = rank.timeline;
  std::vector<std::int64_t> edges_ns{start_ns_ + std::llround(rank.timeline_start_ns)};
  for (const Stage& stage : stages) {
    edges_ns.push_back(edges_ns.back() + std::llround(stage.time_ns));
  }
  end_ns_ = std::max(end_ns_, edges_ns.back());
  append_event(events_, slice(title, "call", edges_ns.front(), edges_ns.back(), process, thread));
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Stage& stage = stages[i];
    if (i == 0 || stages[i - 1].phase != stage.phase) {
      std::size_t end = i;
      while (end < stages.size() && stages[end].phase == stage.phase) ++end;
      append_event(events_,
                   slice(stage.phase, "phase", edges_ns[i], edges_ns[end], process, thread));
    }
    support::Json event =
        slice(name_of(stage.activity), "activity", edges_ns[i], edges_ns[i + 1], process, thread);
    if (stage.step > 0) event["args"] = {{"step", stage.step}, {"bytes", stage.bytes}};
    append_event(events_, event);
  }
}

}  // namespace collscope::results
