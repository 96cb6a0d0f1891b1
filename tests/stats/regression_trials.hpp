// Seeded pairs of made-up runs, for the error rates of `collscope compare`.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>

#include "stats/regression.hpp"
#include "support/random.hpp"

namespace collscope::trials {

/// Gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(support::mix(seed, 0)) {}
  double uniform() {
    return (static_cast<double>(support::mix(seed_, ++drawn_) >> 11U) + 0.5) * 0x1p-53;
  }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  /// Student's t with three degrees of freedom, scaled to a variance of 1.
  double heavy() {
    double squares = 0;
    for (int i = 0; i < 3; ++i) squares += std::pow(normal(), 2);
    return normal() / std::sqrt(squares);
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

/// The deviation of the logarithm of a launch's time, given a case's position and their number.
using Deviations = std::function<double(int, int, Random&)>;

inline Deviations all_at(double deviation) {
  return [=](int, int, Random&) { return deviation; };
}

/// That share of the cases, and at least one, has 20% noise.
inline Deviations noisy_share(double share, double quiet = 0.02) {
  return [=](int i, int cases, Random&) { return i < share * cases ? 0.2 : quiet; };
}

inline Deviations log_uniform() {
  return [](int, int, Random& random) { return 0.02 * std::pow(10, random.uniform()); };
}

struct Scenario {
  int cases = 500;
  int launches = 6;
  Deviations deviations = all_at(0.2);
  double threshold = 0.05;
  /// The true ratio of the first case. The others do not change.
  double slowdown = 1;
  /// The share of the variance that all cases of a launch have in common.
  double common = 0;
  bool has_heavy_tails = false;
  /// The chance that a case's launch takes three times as long.
  double strays = 0;
  /// How often the undecided cases get the launches that are offered.
  int further_looks = 0;
};

/// Shares of the trials. `cannot_judge` is exit code 4.
struct Rates {
  double any_slower = 0;
  double first_slower = 0;
  double cannot_judge = 0;
};

struct Looks {
  Rates first;
  /// After the further looks.
  Rates last;
};

class Trial {
 public:
  Trial(const Scenario& scenario, std::uint64_t seed)
      : scenario_(scenario), random_(seed), cases_(scenario.cases) {
    for (int i = 0; i < scenario.cases; ++i) {
      cases_[i].deviation = scenario.deviations(i, scenario.cases, random_);
      cases_[i].wanted = scenario.launches;
    }
    cases_[0].ratio = scenario.slowdown;
  }

  /// Then the undecided cases get the launches that are offered, for the next look.
  Rates look() {
    const std::vector<stats::RegressionResult> results = measure_and_test();
    const auto is_slower = [](const stats::RegressionResult& it) {
      return it.kind == stats::RegressionResult::Kind::slower;
    };
    if (std::ranges::any_of(results, is_slower)) return {1, is_slower(results[0]) ? 1.0 : 0, 0};
    const int offered =
        std::ranges::max(results, {}, &stats::RegressionResult::enough_launches).enough_launches;
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (results[i].enough_launches == 0) continue;
      cases_[i].wanted = offered;
      ++cases_[i].earlier_looks;
    }
    return {.cannot_judge = offered > 0 ? 1.0 : 0};
  }

 private:
  struct MadeUpCase {
    double deviation = 0;
    double ratio = 1;
    int wanted = 0;
    int earlier_looks = 0;
    std::array<std::vector<double>, 2> times{};
  };

  // Returns whether any case lacked a launch.
  bool launch(int side) {
    const double common = std::sqrt(scenario_.common) * random_.normal();
    bool has_measured = false;
    for (MadeUpCase& it : cases_) {
      if (std::ssize(it.times.at(side)) >= it.wanted) continue;
      const double own = scenario_.has_heavy_tails ? random_.heavy() : random_.normal();
      const double noise =
          std::exp(it.deviation * (common + std::sqrt(1 - scenario_.common) * own));
      const double stray = random_.uniform() < scenario_.strays ? 3 : 1;
      it.times.at(side).push_back(1e4 * (side == 0 ? 1 : it.ratio) * noise * stray);
      has_measured = true;
    }
    return has_measured;
  }

  std::vector<stats::RegressionResult> measure_and_test() {
    while (launch(0)) launch(1);
    std::vector<stats::RegressionCase> tested;
    for (MadeUpCase& it : cases_) {
      for (std::vector<double>& side : it.times) std::ranges::sort(side);
      tested.push_back({{it.times[0], it.times[1]}, it.earlier_looks});
    }
    return test_regressions(tested, 1 + scenario_.threshold);
  }

  const Scenario& scenario_;
  Random random_;
  std::vector<MadeUpCase> cases_;
};

/// The seeds are 1 to `count`.
inline Looks rates_of(const Scenario& scenario, int count) {
  Looks looks;
  const auto add = [&](Rates& sum, const Rates& one) {
    sum.any_slower += one.any_slower / count;
    sum.first_slower += one.first_slower / count;
    sum.cannot_judge += one.cannot_judge / count;
  };
  for (int seed = 1; seed <= count; ++seed) {
    Trial trial(scenario, seed);
    Rates rates = trial.look();
    add(looks.first, rates);
    for (int more = 0; more < scenario.further_looks && rates.cannot_judge > 0; ++more) {
      rates = trial.look();
    }
    add(looks.last, rates);
  }
  return looks;
}

}  // namespace collscope::trials
