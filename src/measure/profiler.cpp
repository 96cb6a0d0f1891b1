#include "measure/profiler.hpp"

#include <algorithm>
#include <ctime>
#include <map>
#include <numeric>

#include "measure/clock.hpp"
#include "model/regions.hpp"
#include "stats/quantiles.hpp"

namespace collscope::measure {
namespace {

// These bound what a rank holds and stores for a schedule of very many steps.
constexpr std::int64_t most_marks = 1 << 20;
constexpr int most_step_runs = 64;
constexpr std::size_t most_timeline_stages = 512;

// Stands in for a call in the timing loop, and keeps the marks of each run.
class Recording final : public Prepared, private Tracer {
 public:
  struct Mark {
    Region region;
    std::int64_t time_ns;
  };
  struct Run {
    /// Its last mark is its end.
    std::size_t first_mark;
    std::size_t last_mark;
    std::int64_t off_cpu_ns;
  };

  Recording(Team& team, Prepared& prepared) : team_(team), prepared_(prepared) {}

  void run(const Buffers& buffers) override {
    const std::size_t first = marks.size();
    current_tracer() = this;
    try {
      prepared_.run_traced(buffers, *this);
    } catch (const std::exception&) {
      current_tracer() = nullptr;
      throw;
    }
    enter({});
    current_tracer() = nullptr;
    // Time off the CPU is taken from one call's end to the next, which keeps the system call away
    // from the start.
    const std::int64_t idle_ns = team_.is_simulated() ? 0 : team_.now_ns() - thread_cpu_ns();
    runs.push_back({first, marks.size() - 1, idle_ns - std::exchange(idle_ns_, idle_ns)});
  }

  std::vector<Mark> marks;
  std::vector<Run> runs;

 private:
  void enter(const Region& region) override { marks.push_back({region, team_.now_ns()}); }

  Team& team_;
  Prepared& prepared_;
  std::int64_t idle_ns_ = 0;
};

class Profiler {
 public:
  explicit Profiler(const ProfileRequest& request)
      : request_(request), team_(request.start.team()), recording_(team_, request.prepared) {}

  ProfileResult run() {
    request_.clock.synchronise();
    team_.is_simulated() ? void(take(recording_, 1)) : alternate();
    if (result_.error) return result_;
    rank_calls();
    CallProfile& profile = result_.profile;
    profile.traced_ns = stats::median(traced_ns_);
    profile.untraced_ns = untraced_ns_.empty() ? profile.traced_ns : stats::median(untraced_ns_);
    profile.ranks = {own_profile()};
    profile.clock_error_ns = static_cast<double>(request_.clock.synchronise());
    return result_;
  }

 private:
  std::vector<std::int64_t> take(Prepared& prepared, std::int64_t calls) {
    if (result_.error) return std::vector<std::int64_t>(calls);
    Samples samples =
        take_samples(request_.start, prepared, request_.buffers, calls, 1, request_.check);
    result_.error = samples.error;
    result_.status = samples.status;
    return std::move(samples.times_ns);
  }

  void alternate() {
    constexpr std::int64_t blocks = 4;
    take(recording_, 1);
    std::int64_t marks = std::ssize(recording_.marks) + 1;
    team_.max({&marks, 1});
    const std::int64_t timed =
        std::max<std::int64_t>(std::min(request_.calls, most_marks / marks) / blocks, 1);
    const std::int64_t warm_up = 1 + timed / 10;
    recording_.marks.resize(marks * blocks * (warm_up + timed));  // touches the pages
    recording_.marks.clear();
    recording_.runs.clear();
    for (int block = 0; block < blocks; ++block) {
      const std::vector<std::int64_t> plain = take(request_.prepared, warm_up + timed);
      untraced_ns_.insert(untraced_ns_.end(), plain.end() - timed, plain.end());
      take(recording_, warm_up + timed);
      if (result_.error) return;
      const auto kept = recording_.runs.end() - timed;
      recording_.runs.erase(kept - warm_up, kept);
    }
  }

  std::int64_t global_time(std::size_t mark) const {
    return request_.clock.to_global(recording_.marks[mark].time_ns);
  }

  void rank_calls() {
    std::vector<std::int64_t> worst;
    for (const Recording::Run& run : recording_.runs) {
      const std::int64_t entry_ns = global_time(run.first_mark);
      const std::int64_t exit_ns = global_time(run.last_mark);
      worst.insert(worst.end(), {-entry_ns, exit_ns, exit_ns - entry_ns});
    }
    std::int64_t steps = 0;
    for (const Recording::Mark& mark : recording_.marks) {
      steps = std::max<std::int64_t>(steps, mark.region.step);
    }
    worst.push_back(steps);
    team_.max(worst);
    steps_ = static_cast<int>(worst.back());
    const bool is_window = request_.start.window_clock() != nullptr;
    for (std::size_t i = 0; i < recording_.runs.size(); ++i) {
      first_entries_ns_.push_back(-worst[3 * i]);
      traced_ns_.push_back(
          static_cast<double>(is_window ? worst[3 * i + 1] + worst[3 * i] : worst[3 * i + 2]));
    }
    by_time_.resize(traced_ns_.size());
    std::iota(by_time_.begin(), by_time_.end(), 0);
    std::stable_sort(by_time_.begin(), by_time_.end(),
                     [&](std::size_t a, std::size_t b) { return traced_ns_[a] < traced_ns_[b]; });
  }

  double arrival_ns(std::size_t call) const {
    return static_cast<double>(global_time(recording_.runs[call].first_mark) -
                               first_entries_ns_[call]);
  }

  std::vector<Stage> stages_of(std::size_t call) const {
    const Recording::Run& run = recording_.runs[call];
    std::vector<Stage> stages;
    for (std::size_t i = run.first_mark; i < run.last_mark; ++i) {
      const auto& [region, time_ns] = recording_.marks[i];
      const bool is_named = region.phase != nullptr && *region.phase != '\0';
      stages.push_back({std::string(is_named ? region.phase : request_.unnamed_phase), region.step,
                        region.step, region.activity, region.bytes,
                        static_cast<double>(recording_.marks[i + 1].time_ns - time_ns)});
    }
    return stages;
  }

  std::vector<Stage> mean_stages(std::span<const std::size_t> calls) const {
    const int width = std::max((steps_ + most_step_runs - 1) / most_step_runs, 1);
    std::vector<Stage> sums;
    std::map<std::tuple<int, std::string, Activity>, std::size_t> position;
    for (const std::size_t call : calls) {
      for (const Stage& stage : stages_of(call)) {
        const int first = stage.step == 0 ? 0 : (stage.step - 1) / width * width + 1;
        const auto [entry, is_new] =
            position.try_emplace({first, stage.phase, stage.activity}, sums.size());
        if (is_new) sums.push_back({stage.phase, stage.step, stage.step, stage.activity});
        Stage& sum = sums[entry->second];
        sum.last_step = std::max(sum.last_step, stage.step);
        sum.time_ns += stage.time_ns / static_cast<double>(calls.size());
        if (call == calls.front()) sum.bytes += stage.bytes;
      }
    }
    return sums;
  }

  RankProfile own_profile() const {
    const std::size_t quarter = by_time_.size() / 4;
    const auto middle = std::span(by_time_).subspan(quarter, by_time_.size() - 2 * quarter);
    const std::size_t typical = by_time_[by_time_.size() / 2];
    RankProfile profile{.stages = mean_stages(middle),
                        .timeline = stages_of(typical),
                        .timeline_start_ns = arrival_ns(typical)};
    const auto calls = static_cast<double>(middle.size());
    for (const std::size_t call : middle) {
      profile.arrival_ns += arrival_ns(call) / calls;
      profile.off_cpu_ns += static_cast<double>(recording_.runs[call].off_cpu_ns) / calls;
    }
    if (profile.timeline.size() > most_timeline_stages) {
      Stage rest{"further steps", profile.timeline[most_timeline_stages].step,
                 profile.timeline.back().step};
      for (; profile.timeline.size() > most_timeline_stages; profile.timeline.pop_back()) {
        rest.time_ns += profile.timeline.back().time_ns;
      }
      profile.timeline.push_back(rest);
    }
    return profile;
  }

  const ProfileRequest& request_;
  Team& team_;
  Recording recording_;
  ProfileResult result_;
  std::vector<double> untraced_ns_;
  // These three have an entry for each of the recording's runs.
  std::vector<double> traced_ns_;
  std::vector<std::int64_t> first_entries_ns_;
  std::vector<std::size_t> by_time_;
  // The largest number of steps on any rank.
  int steps_ = 0;
};

}  // namespace

ProfileResult profile_call(const ProfileRequest& request) {
  return Profiler(request).run();
}

}  // namespace collscope::measure
