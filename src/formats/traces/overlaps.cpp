#include "formats/traces/overlaps.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace collscope::traces {

std::int64_t place_calls(std::deque<TimedCall> calls, std::deque<Span> computing,
                         workload::Events& events) {
  if (calls.empty()) return 0;
  std::ranges::sort(calls, {}, [](const TimedCall& it) { return it.span.start_ns; });
  std::ranges::sort(computing, {}, &Span::start_ns);
  // From here on, a span ends when all that started before it have.
  for (std::size_t i = 1; i < computing.size(); ++i) {
    computing[i].end_ns = std::max(computing[i].end_ns, computing[i - 1].end_ns);
  }
  std::int64_t now_ns = calls.front().span.start_ns;
  if (!computing.empty()) now_ns = std::min(now_ns, computing.front().start_ns);
  const auto gap_until = [&](std::int64_t time_ns) {
    const std::int64_t before_ns = std::exchange(now_ns, std::max(now_ns, time_ns));
    return now_ns - before_ns;
  };

  std::multimap<std::int64_t, Count> waits;  // by their start
  const auto wait_before = [&](std::int64_t time_ns) {
    for (; !waits.empty() && waits.begin()->first <= time_ns; waits.erase(waits.begin())) {
      const auto [start_ns, call] = *waits.begin();
      events.push_back({.awaited = call, .gap_ns = gap_until(start_ns)});
      gap_until(calls[call].span.end_ns);
    }
  };
  for (Count i = 0; i < std::ssize(calls); ++i) {
    auto [span, event] = calls[i];
    wait_before(span.start_ns);
    const auto later = std::ranges::lower_bound(computing, span.end_ns, {}, &Span::start_ns);
    const std::int64_t idle_from_ns =
        later == computing.begin() ? 0 : std::min((later - 1)->end_ns, span.end_ns);
    event.is_blocking = idle_from_ns <= span.start_ns;
    event.gap_ns = gap_until(span.start_ns);
    event.time_ns = span.end_ns - span.start_ns;
    events.push_back(event);
    if (event.is_blocking) gap_until(span.end_ns);
    if (!event.is_blocking) waits.emplace(idle_from_ns, i);
  }
  wait_before(std::numeric_limits<std::int64_t>::max());
  return computing.empty() ? 0 : gap_until(computing.back().end_ns);
}

}  // namespace collscope::traces
