// Seeded series of 50 runs, for the rates at which `find_trend` dates a step and raises alarms.
#pragma once

#include <cmath>
#include <random>

#include "stats/change_points.hpp"

namespace collscope::stats {

/// The share of trials that find exactly the one step, to within one run, or none if it is 1.
/// One run in 25 is a stray that takes half as long again.
inline double share_of_right_trends(double step, double noise, int trials) {
  constexpr int runs = 50;
  int right = 0;
  for (int seed = 0; seed < trials; ++seed) {
    std::mt19937_64 random(seed);
    const int begin = std::uniform_int_distribution(3, runs - 3)(random);
    std::vector<double> times;
    for (int run = 0; run < runs; ++run) {
      const bool is_stray = run + 1 < runs && std::bernoulli_distribution(0.04)(random);
      times.push_back(std::exp(std::normal_distribution(0.0, noise)(random)) *
                      (run >= begin ? step : 1) * (is_stray ? 1.5 : 1));
    }
    const std::vector<ChangePoint> changes = find_trend(times, {}).changes;
    const bool is_dated = changes.size() == 1 && std::abs(changes[0].begin - begin) <= 1;
    right += (step == 1 ? changes.empty() : is_dated) ? 1 : 0;
  }
  return static_cast<double>(right) / trials;
}

}  // namespace collscope::stats
