#include "measure/dip_detector.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "stats/quantiles.hpp"

namespace collscope::measure {
namespace {

constexpr std::size_t windows_to_learn_from = 20;
constexpr std::array window_figures{&SoakWindow::length_ns, &SoakWindow::calls_ns,
                                    &SoakWindow::own_calls_ns, &SoakWindow::off_cpu_ns};

SoakWindow median_window(const std::vector<SoakWindow>& windows) {
  SoakWindow median;
  std::vector<double> values(windows.size());
  for (double SoakWindow::*figure : window_figures) {
    std::ranges::transform(windows, values.begin(), figure);
    median.*figure = stats::median(values);
  }
  return median;
}

}  // namespace

// A rank that stalls between two calls lengthens no sample, and the checks dilute a slow network's
// effect on the whole window, so each of the two counts.
double SlowStretch::slowdown() const {
  return std::max(total.length_ns / std::max(usual.length_ns, 1.0),
                  total.calls_ns / std::max(usual.calls_ns, 1.0));
}

std::vector<SlowStretch> DipDetector::add(const SoakWindow& window) {
  std::vector<SlowStretch> reports;
  if (usual_) {
    judge(window, reports);
  } else {
    first_windows_.push_back(window);
    if (first_windows_.size() == windows_to_learn_from) judge_first_windows(reports);
  }
  return reports;
}

std::vector<SlowStretch> DipDetector::finish() {
  std::vector<SlowStretch> reports;
  if (!first_windows_.empty()) judge_first_windows(reports);
  close(reports);
  return reports;
}

void DipDetector::judge_first_windows(std::vector<SlowStretch>& reports) {
  usual_ = median_window(first_windows_);
  for (const SoakWindow& window : std::exchange(first_windows_, {})) judge(window, reports);
}

void DipDetector::judge(const SoakWindow& window, std::vector<SlowStretch>& reports) {
  const SoakWindow usual = usual_.value_or(window);
  if (SlowStretch{window, usual}.slowdown() < dip_factor) {
    close(reports);
    ordinary_.add(window);
    if (ordinary_.items().size() >= windows_to_learn_from)
      usual_ = median_window(ordinary_.items());
    return;
  }
  SlowStretch& stretch = open_ ? *open_ : open_.emplace(SlowStretch{{window.start_ms}});
  for (double SoakWindow::*figure : window_figures) {
    stretch.total.*figure += window.*figure;
    stretch.usual.*figure += usual.*figure;
  }
  if (stretch.total.length_ns < 2 * reported_ns_) return;
  reported_ns_ = stretch.total.length_ns;
  reports.push_back(stretch);
}

void DipDetector::close(std::vector<SlowStretch>& reports) {
  if (open_ && open_->total.length_ns > reported_ns_) reports.push_back(*open_);
  open_.reset();
  reported_ns_ = 0;
}

}  // namespace collscope::measure
