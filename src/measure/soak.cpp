#include "measure/soak.hpp"

#include <algorithm>
#include <numeric>

#include "measure/clock.hpp"
#include "measure/dip_detector.hpp"

namespace collscope::measure {
namespace {

constexpr std::int64_t soak_window_ns = 50'000'000;
constexpr std::int64_t most_samples_in_window = 200'000;
constexpr std::int64_t heartbeat_ns = 500'000'000;
constexpr std::size_t most_kept_windows = 1024;
constexpr std::int64_t most_kept_of_window = 16;

struct KeptWindow {
  std::int64_t start_ns = 0;
  std::vector<std::int64_t> times_ns{};
};

KeptWindow excerpt_of(std::int64_t start_ns, const std::vector<std::int64_t>& times_ns) {
  KeptWindow kept{start_ns};
  const std::int64_t count = std::min(std::ssize(times_ns), most_kept_of_window);
  for (std::int64_t i = 0; i < count; ++i)
    kept.times_ns.push_back(times_ns[(2 * i + 1) * std::ssize(times_ns) / (2 * count)]);
  return kept;
}

std::int64_t unix_time_ms() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

// The others wait for a stalled rank inside their calls, so its own time off its processor is the
// better sign wherever it accounts for the loss.
void log_dip(const MeasureContext& context, int case_id, const SlowStretch& stretch) {
  const auto& [total, usual] = stretch;
  const std::array own{static_cast<std::int64_t>(total.off_cpu_ns - usual.off_cpu_ns),
                       static_cast<std::int64_t>(total.own_calls_ns - usual.own_calls_ns)};
  std::array most = own;
  context.team.max(most);
  const double lost_ns =
      std::max(total.length_ns - usual.length_ns, total.calls_ns - usual.calls_ns);
  const bool is_off_cpu = static_cast<double>(most[0]) > lost_ns / 2;
  const std::size_t sign = is_off_cpu ? 0 : 1;
  context.log.dip({case_id, total.start_ms, total.length_ns, stretch.slowdown(), is_off_cpu},
                  own.at(sign) >= most.at(sign) - most.at(sign) / 4);
}

}  // namespace

SoakedSamples run_soak(const MeasureContext& context, int case_id, std::int64_t sample_cost_ns,
                       const std::function<std::optional<Samples>(std::int64_t)>& take) {
  Team& team = context.team;
  const std::int64_t duration_ns = context.method.duration_ns;
  const auto samples_for = [&](std::int64_t cost_ns) {
    return std::clamp<std::int64_t>(std::min(soak_window_ns, duration_ns) / (cost_ns + 1), 1,
                                    most_samples_in_window);
  };
  // The warm-up overstates what a sample costs, so a trial window sets the work of all others.
  const std::int64_t begin_ns = team.now_ns();
  const std::optional<Samples> trial = take(samples_for(sample_cost_ns));
  if (!trial) return {};
  const std::int64_t count = samples_for(trial->elapsed_ns / std::ssize(trial->times_ns));

  DipDetector detector;
  Thinned<KeptWindow> kept(most_kept_windows);
  for (std::int64_t elapsed_ns = 0, beat_ns = 0; elapsed_ns < duration_ns;) {
    const std::int64_t start_ms = unix_time_ms();
    const std::int64_t start_ns = team.now_ns();
    const std::int64_t cpu_start_ns = thread_cpu_ns();
    const std::optional<Samples> samples = take(count);
    if (!samples) break;
    const std::int64_t length_ns = team.now_ns() - start_ns;
    const std::int64_t off_cpu_ns = length_ns - (thread_cpu_ns() - cpu_start_ns);
    std::array agreed{length_ns, start_ns + length_ns - begin_ns};
    team.max(agreed);
    elapsed_ns = agreed[1];
    kept.add(excerpt_of(start_ns - context.start_ns, samples->times_ns));
    const std::int64_t calls_ns = std::reduce(samples->times_ns.begin(), samples->times_ns.end());
    const std::vector<SlowStretch> dips =
        detector.add({start_ms, static_cast<double>(agreed[0]), static_cast<double>(calls_ns),
                      static_cast<double>(samples->own_ns), static_cast<double>(off_cpu_ns)});
    for (const SlowStretch& dip : dips) log_dip(context, case_id, dip);
    // It also makes all wait for the log's writes, which must not pass for the next window's dip.
    if (!dips.empty() || elapsed_ns - beat_ns > heartbeat_ns) {
      beat_ns = elapsed_ns;
      begin_case(team, context.log, case_id);
    }
  }
  for (const SlowStretch& dip : detector.finish()) log_dip(context, case_id, dip);
  SoakedSamples result;
  for (const auto& [start_ns, times_ns] : kept.items()) {
    result.blocks.push_back({start_ns, 0, std::ssize(times_ns)});
    result.times_ns.insert(result.times_ns.end(), times_ns.begin(), times_ns.end());
  }
  return result;
}

}  // namespace collscope::measure
