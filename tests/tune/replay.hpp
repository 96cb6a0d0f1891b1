// Runs the search on a table of known times, with seeded noise in place of launches.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "formats/rules/decisions.hpp"
#include "tune/confirm.hpp"
#include "tune/search.hpp"

namespace collscope::tune {

struct KnownTable {
  /// The first is the default.
  std::vector<TuningCandidate> candidates;
  /// By candidate, and then by size.
  std::vector<std::map<Count, double>> times_ns;

  /// Between sizes, on a straight line in log-log; nothing beyond them.
  std::optional<double> time_ns(std::size_t candidate, Count bytes) const {
    const std::map<Count, double>& known = times_ns[candidate];
    const auto above = known.lower_bound(bytes);
    if (above != known.end() && above->first == bytes) return above->second;
    if (above == known.end() || above == known.begin()) return std::nullopt;
    const auto below = std::prev(above);
    const auto log_over_below = [&](Count it) {
      return std::log(static_cast<double>(it) / static_cast<double>(below->first));
    };
    return below->second * std::pow(above->second / below->second,
                                    log_over_below(bytes) / log_over_below(above->first));
  }
};

struct Replayed {
  std::vector<rules::Rule> rules;
  /// The true time under the rules over that of the exhaustive search's winners, as a geometric
  /// mean over the table's sizes.
  double regret = 1;
  double tuning_ns = 0;
  double exhaustive_ns = 0;
  int launches = 0;
};

class SearchReplay {
 public:
  SearchReplay(const KnownTable& table, std::uint64_t seed) : table_(table), random_(seed) {
    space_.candidates = table.candidates;
    for (const auto& [bytes, ns] : table.times_ns[0]) add_point(bytes, false);
  }

  Replayed run() {
    const ConfirmationRule rule;
    for (;;) {
      if (const std::vector<MeasureRequest> requests = search_requests(space_, rule.margin);
          !requests.empty()) {
        launch(requests, &CandidateTimes::times_ns, result_.launches + 1, search_time_divisor);
        continue;
      }
      const std::vector<Count> sizes = sizes_to_add(space_, rule.margin);
      if (sizes.empty()) break;
      for (const Count bytes : sizes) add_point(bytes, true);
    }
    Confirmation verdict;
    while ((verdict = confirm({space_}, rule)).round != 0) {
      launch(verdict.requests[0], &CandidateTimes::fresh_ns, verdict.round,
             confirmation_time_divisor);
    }
    result_.rules = verdict.accepted;
    compare_with_exhaustive(rule.launches);
    return result_;
  }

 private:
  // What the runner spends on a case: its samples, and five calls to check and warm up.
  static double cost_ns(double call_ns, int time_divisor) {
    return std::max(3 * call_ns, std::min(1500 * call_ns, 25e6 / time_divisor)) + 5 * call_ns;
  }

  // 3% for the launch, 4% for the case, and one case in fifty half as slow again.
  double noisy(double ns, double launch_effect) {
    return ns * std::exp(launch_effect + 0.04 * normal_(random_)) * (random_() % 50 == 0 ? 1.5 : 1);
  }

  void add_point(Count bytes, bool is_added) {
    SizePoint point{bytes, is_added};
    for (std::size_t c = 0; c < table_.candidates.size(); ++c) {
      point.by_candidate.push_back({table_.time_ns(c, bytes).has_value()});
    }
    space_.points.insert(std::ranges::upper_bound(space_.points, bytes, {}, &SizePoint::bytes),
                         point);
  }

  void launch(const std::vector<MeasureRequest>& requests,
              std::map<int, double> CandidateTimes::*times, int round, int time_divisor) {
    const double launch_effect = 0.03 * normal_(random_);
    for (const auto& [point, candidate] : requests) {
      const double ns = table_.time_ns(candidate, space_.points[point].bytes).value();
      (space_.points[point].by_candidate[candidate].*times)[round] = noisy(ns, launch_effect);
      result_.tuning_ns += cost_ns(ns, time_divisor);
    }
    ++result_.launches;
  }

  void compare_with_exhaustive(int launches) {
    rules::DecisionTable decided;
    decided.rules = result_.rules;
    double log_regret = 0;
    for (const auto& [bytes, default_ns] : table_.times_ns[0]) {
      std::pair<double, double> best{1e300, 0};
      double tuned_ns = default_ns;
      const rules::Rule* rule = rules::decide(decided, space_.series, bytes, true).rule;
      for (std::size_t c = 0; c < table_.candidates.size(); ++c) {
        if (!table_.times_ns[c].contains(bytes)) continue;
        const double ns = table_.times_ns[c].at(bytes);
        std::vector<double> medians(launches);
        std::ranges::generate(medians, [&] { return noisy(ns, 0); });
        best = std::min(best, {stats::median(medians), ns});
        result_.exhaustive_ns += launches * cost_ns(ns, 1);
        if (rule != nullptr && rule->algorithm == table_.candidates[c].name) tuned_ns = ns;
      }
      log_regret += std::log(tuned_ns / best.second);
    }
    result_.regret = std::exp(log_regret / static_cast<double>(table_.times_ns[0].size()));
  }

  const KnownTable& table_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  SearchSpace space_;
  Replayed result_;
};

}  // namespace collscope::tune
