#include "measure/global_clock.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace collscope::measure {
namespace {

constexpr int clock_ping_pongs = 16;
constexpr std::int64_t first_baseline_ns = 20'000'000;
// The drift is measured over this time: long enough to outweigh the noise of two measurements, and
// short enough to follow changes of temperature.
constexpr std::int64_t longest_baseline_ns = 2'000'000'000;

using LineMessage = std::array<std::int64_t, 4>;

}  // namespace

GlobalClock::GlobalClock(Team& team) : team_(team) {
  if (team.is_simulated()) return;
  synchronise();
  team_.wait_until(team_.now_ns() + first_baseline_ns);
  synchronise();
}

std::int64_t GlobalClock::synchronise() {
  if (team_.is_simulated()) return 0;
  const int rank = team_.rank();
  std::int64_t error_ns = 0;
  for (int reached = 1; reached < team_.size(); reached *= 2) {
    if (rank < reached && rank + reached < team_.size()) serve_offset(rank + reached);
    if (rank < reached || rank >= 2 * reached) continue;
    const OffsetLine fresh = measure_offset(rank - reached);
    const std::int64_t now_ns = team_.now_ns();
    error_ns = fresh.uncertainty_ns + std::abs(fresh.at(now_ns) - line_.at(now_ns));
    line_ = fresh;
  }
  team_.max({&error_ns, 1});
  return error_ns;
}

void GlobalClock::serve_offset(int child) {
  for (int i = 0; i < clock_ping_pongs; ++i) {
    team_.receive({}, child);
    const std::int64_t now_ns = team_.now_ns();
    team_.send({&now_ns, 1}, child);
  }
  LineMessage line{line_.origin_ns, line_.offset_ns, std::bit_cast<std::int64_t>(line_.drift),
                   line_.uncertainty_ns};
  team_.send(line, child);
  // The echo keeps the traffic of the two directions equal, on which a library's speed can depend.
  team_.receive(line, child);
}

// The parent read its clock between our two readings, which bounds the difference on both sides.
GlobalClock::OffsetLine GlobalClock::measure_offset(int parent) {
  std::int64_t least_ns = std::numeric_limits<std::int64_t>::min();
  std::int64_t most_ns = std::numeric_limits<std::int64_t>::max();
  std::int64_t answered_ns = 0;
  for (int i = 0; i < clock_ping_pongs; ++i) {
    std::int64_t theirs_ns = 0;
    const std::int64_t asked_ns = team_.now_ns();
    team_.send({}, parent);
    team_.receive({&theirs_ns, 1}, parent);
    answered_ns = team_.now_ns();
    least_ns = std::max(least_ns, theirs_ns - answered_ns);
    most_ns = std::min(most_ns, theirs_ns - asked_ns);
  }
  LineMessage told{};
  team_.receive(told, parent);
  team_.send(told, parent);
  const OffsetLine parents{told[0], told[1], std::bit_cast<double>(told[2]), told[3]};
  // Clocks count from their node's boot, so two that agree are the same clock.
  if (least_ns <= 0 && most_ns >= 0) return parents;

  const std::int64_t difference_ns = least_ns + (most_ns - least_ns) / 2;
  OffsetLine line{answered_ns, difference_ns + parents.at(answered_ns + difference_ns), 0,
                  parents.uncertainty_ns + std::abs(most_ns - least_ns) / 2};
  line.drift = drift_up_to(line);
  return line;
}

double GlobalClock::drift_up_to(const OffsetLine& latest) {
  if (earlier_.empty() || latest.origin_ns - earlier_.back().origin_ns > first_baseline_ns) {
    earlier_.push_back(latest);
  }
  while (earlier_.size() > 1 && latest.origin_ns - earlier_[1].origin_ns > longest_baseline_ns) {
    earlier_.pop_front();
  }
  const OffsetLine& anchor = earlier_.front();
  return static_cast<double>(latest.offset_ns - anchor.offset_ns) /
         static_cast<double>(std::max<std::int64_t>(latest.origin_ns - anchor.origin_ns, 1));
}

}  // namespace collscope::measure
