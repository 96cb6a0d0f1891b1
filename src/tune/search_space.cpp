#include "tune/search_space.hpp"

#include <cmath>

namespace collscope {
namespace {

struct Scatter {
  double squares = 0;
  double degrees = 0;

  double towards(double prior) const {
    constexpr double weight = 4;
    return std::sqrt((squares + weight * prior * prior) / (degrees + weight));
  }
};

// Rivals share a launch's luck, and not all are in every launch. So it fits
// log time = contender + launch, by alternating means, with the launches' terms shrunk to zero.
Scatter fit_heat(const SizePoint& heat, std::vector<Score>& forms) {
  std::map<int, double> luck;
  Scatter scatter;
  for (int pass = 0; pass < 4; ++pass) {
    std::map<int, std::pair<double, int>> residuals;
    scatter = {};
    for (std::size_t c = 0; c < forms.size(); ++c) {
      const CandidateTimes& showing = heat.showings[c];
      if (!showing.is_fit || showing.times_ns.empty()) continue;
      Score& form = forms[c] = {0, static_cast<int>(showing.times_ns.size())};
      for (const auto& [round, ns] : showing.times_ns) {
        form.log_ns += (std::log(ns) - luck[round]) / form.launches;
      }
      if (form.launches == 1) continue;
      for (const auto& [round, ns] : showing.times_ns) {
        const double residual = std::log(ns) - form.log_ns;
        residuals[round].first += residual;
        ++residuals[round].second;
        scatter.squares += std::pow(residual - luck[round], 2);
      }
      scatter.degrees += form.launches - 1;
    }
    for (const auto& [round, sum] : residuals) luck[round] = sum.first / (sum.second + 1);
    scatter.degrees = std::max(scatter.degrees - 0.5 * static_cast<double>(residuals.size()), 0.0);
  }
  return scatter;
}

}  // namespace

Scores::Scores(const SearchSpace& course) {
  constexpr double usual_noise = 0.05;
  std::vector<Scatter> scatters;
  Scatter pooled;
  for (const SizePoint& heat : course.heats) {
    const Scatter scatter =
        scatters.emplace_back(fit_heat(heat, forms.emplace_back(course.contenders.size())));
    pooled = {pooled.squares + scatter.squares, pooled.degrees + scatter.degrees};
  }
  for (const Scatter& scatter : scatters) {
    noise.push_back(course.is_exact ? 0 : scatter.towards(pooled.towards(usual_noise)));
  }
}

}  // namespace collscope
