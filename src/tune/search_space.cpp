#include "tune/search_space.hpp"

#include <algorithm>
#include <cmath>

namespace collscope::tune {
namespace {

struct Residuals {
  double squares = 0;
  double degrees = 0;

  double towards(double prior) const {
    constexpr double weight = 4;
    return std::sqrt((squares + weight * prior * prior) / (degrees + weight));
  }
};

// A slow launch slows all its candidates, and not every candidate is in every launch. So this fits
// log time = candidate + launch, by alternating means, with the launches' terms shrunk towards
// zero.
Residuals fit_point(const SizePoint& point, std::vector<Score>& scores) {
  std::map<int, double> launch_effect;
  Residuals spread;
  for (int pass = 0; pass < 4; ++pass) {
    std::map<int, std::pair<double, int>> residuals;
    spread = {};
    for (std::size_t c = 0; c < scores.size(); ++c) {
      const CandidateTimes& measured = point.by_candidate[c];
      if (!measured.is_usable || measured.times_ns.empty()) continue;
      Score& score = scores[c] = {0, static_cast<int>(measured.times_ns.size())};
      for (const auto& [round, ns] : measured.times_ns) {
        score.log_ns += (std::log(ns) - launch_effect[round]) / score.launches;
      }
      if (score.launches == 1) continue;
      for (const auto& [round, ns] : measured.times_ns) {
        const double residual = std::log(ns) - score.log_ns;
        residuals[round].first += residual;
        ++residuals[round].second;
        spread.squares += std::pow(residual - launch_effect[round], 2);
      }
      spread.degrees += score.launches - 1;
    }
    for (const auto& [round, sum] : residuals) launch_effect[round] = sum.first / (sum.second + 1);
    spread.degrees = std::max(spread.degrees - 0.5 * static_cast<double>(residuals.size()), 0.0);
  }
  return spread;
}

}  // namespace

Scores::Scores(const SearchSpace& space) {
  constexpr double usual_noise = 0.05;
  std::vector<Residuals> spreads;
  Residuals pooled;
  for (const SizePoint& point : space.points) {
    const Residuals spread =
        spreads.emplace_back(fit_point(point, by_point.emplace_back(space.candidates.size())));
    pooled = {pooled.squares + spread.squares, pooled.degrees + spread.degrees};
  }
  for (const Residuals& spread : spreads) {
    noise.push_back(space.is_exact ? 0 : spread.towards(pooled.towards(usual_noise)));
  }
}

bool has_fresh_times(const std::vector<SearchSpace>& spaces) {
  return std::ranges::any_of(spaces, [](const SearchSpace& space) {
    return std::ranges::any_of(
        space.points, [](const SizePoint& it) { return !it.by_candidate[0].fresh_ns.empty(); });
  });
}

std::set<int> case_ids_of(const std::vector<SearchSpace>& spaces,
                          const std::vector<std::vector<MeasureRequest>>& requests) {
  std::set<int> ids;
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    for (const auto& [point, candidate] : requests[i]) {
      const std::vector<int>& own = spaces[i].points[point].by_candidate[candidate].case_ids;
      ids.insert(own.begin(), own.end());
    }
  }
  return ids;
}

}  // namespace collscope::tune
