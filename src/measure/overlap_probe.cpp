#include "measure/overlap_probe.hpp"

#include <algorithm>
#include <cmath>

#include "stats/quantiles.hpp"

namespace collscope::measure {
namespace {

// Without a call it only computes, with the same readings of the clock.
class Overlapped final : public Prepared {
 public:
  Overlapped(Team& team, Prepared& call, bool makes_call, const Work& work, Count units,
             const OverlapRequest& request)
      : team_(team),
        call_(call),
        makes_call_(makes_call),
        work_(work),
        units_(units),
        slices_(request.progress_calls + 1) {
    work_times_ns.reserve(2 * request.samples + 64);
  }

  void run(const Buffers& buffers) override {
    std::int64_t working_ns = 0;
    if (makes_call_) call_.start(buffers);
    for (Count slice = 0; slice < slices_; ++slice) {
      if (makes_call_ && slice > 0) call_.test();
      const std::int64_t start_ns = team_.now_ns();
      work_(units_ * (slice + 1) / slices_ - units_ * slice / slices_);
      working_ns += team_.now_ns() - start_ns;
    }
    if (makes_call_) call_.wait();
    work_times_ns.push_back(static_cast<double>(working_ns));
  }
  bool is_timed() const override { return call_.is_timed(); }

  std::vector<double> work_times_ns;

 private:
  Team& team_;
  Prepared& call_;
  bool makes_call_;
  const Work& work_;
  Count units_;
  Count slices_;
};

Count units_for(double time_ns, const Team& team, const Work& work) {
  constexpr Count trial_units = 4096;
  std::vector<double> trials_ns(5);
  for (double& trial_ns : trials_ns) {
    const std::int64_t start_ns = team.now_ns();
    work(trial_units);
    trial_ns = static_cast<double>(std::max<std::int64_t>(team.now_ns() - start_ns, 1));
  }
  return std::max<Count>(std::llround(time_ns / stats::median(trials_ns) * trial_units), 1);
}

}  // namespace

Work make_stencil_work() {
  constexpr std::size_t width = 32;
  constexpr std::size_t rows = 512;
  return [grid = std::vector<double>(width * (rows + 2), 1),
          row = std::size_t{0}](Count units) mutable {
    for (; units > 0; --units, row = (row + 1) % rows) {
      const double* above = &grid[row * width];
      double* own = &grid[(row + 1) * width];
      for (std::size_t i = 0; i < width; ++i)
        own[i] = 0.25 * (above[i] + own[i + width] + own[i] + own[i + 1]);
    }
  };
}

OverlapResult measure_overlap(StartSync& start, Prepared& prepared, const Buffers& buffers,
                              const OverlapRequest& request, const Work& work) {
  constexpr std::int64_t most_turns = 5;
  Team& team = start.team();
  const Count units = units_for(request.call_ns, team, work);
  Overlapped alone(team, prepared, false, work, units, request);
  Overlapped together(team, prepared, true, work, units, request);
  const std::array<Prepared*, 3> subjects{&prepared, &alone, &together};
  std::array<std::vector<double>, 3> times_ns;
  const std::int64_t turns = std::min(most_turns, request.samples);
  for (std::int64_t turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      const Samples samples =
          take_samples(start, *subjects.at(i), buffers, 1 + request.samples / turns, 1,
                       subjects.at(i) == &alone ? nullptr : request.check);
      if (samples.error) return {{}, samples.error, samples.status};
      times_ns.at(i).insert(times_ns.at(i).end(), samples.times_ns.begin() + 1,
                            samples.times_ns.end());
    }
  }
  std::array<std::int64_t, 2> working_ns{std::llround(stats::median(alone.work_times_ns)),
                                         std::llround(stats::median(together.work_times_ns))};
  team.max(working_ns);
  return {{stats::median(times_ns[0]), stats::median(times_ns[1]), stats::median(times_ns[2]),
           static_cast<double>(working_ns[1]) /
               static_cast<double>(std::max<std::int64_t>(working_ns[0], 1))}};
}

}  // namespace collscope::measure
