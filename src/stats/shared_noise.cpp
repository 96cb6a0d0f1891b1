#include "stats/shared_noise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace collscope::stats {
namespace {

// One value for each deviation of the grid.
using Weights = std::vector<double>;

constexpr double grid_ratio = 1.1;
// Every deviation of the grid counts as that of this many imagined cases. They keep a few real
// cases from proving that all are alike, and leave room for a kind of noise that none has shown.
constexpr double imagined_cases = 0.25;
// The fit stops early, since its limit is a few sharp peaks that claim more than the data show.
constexpr int fitting_steps = 40;
constexpr double negligible = 1e-14;

// It reaches far above the samples, because two or three launches can agree by chance.
std::vector<double> deviation_grid(const std::vector<SampleDeviation>& samples) {
  const auto [least, most] = std::ranges::minmax(samples, {}, &SampleDeviation::value);
  std::vector<double> grid{std::max(least.value / 4, least_deviation)};
  while (grid.back() < 100 * most.value) grid.push_back(grid.back() * grid_ratio);
  return grid;
}

// From the chi-square distribution of a sample variance, scaled to a peak of 1.
Weights likelihood_of(const SampleDeviation& sample, const std::vector<double>& grid) {
  // With more degrees of freedom the peak could fall between two points of the grid.
  const double degrees = std::min(sample.degrees, 60.0);
  Weights likelihood(grid.size());
  std::ranges::transform(grid, likelihood.begin(), [&](double deviation) {
    const double ratio = sample.value * sample.value / (deviation * deviation);
    const double value = std::exp(degrees / 2 * (std::log(ratio) - ratio + 1));
    return value > negligible ? value : 0;
  });
  return likelihood;
}

double dot(const Weights& a, const Weights& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

// One step of expectation maximisation: each case is spread over the grid by its posterior.
Weights count_cases(const std::vector<Weights>& likelihoods, const Weights& prior) {
  Weights counts(prior.size());
  for (const Weights& likelihood : likelihoods) {
    const double scale = 1 / dot(likelihood, prior);
    for (std::size_t g = 0; g < counts.size(); ++g) counts[g] += scale * likelihood[g];
  }
  for (std::size_t g = 0; g < counts.size(); ++g) counts[g] = counts[g] * prior[g] + imagined_cases;
  return counts;
}

// `counts` came from `prior`. The case's own part of them is taken out, or it would count twice.
Noise posterior_of(const Weights& likelihood, const Weights& prior, Weights counts,
                   const std::vector<double>& grid) {
  const double scale = 1 / dot(likelihood, prior);
  for (std::size_t g = 0; g < grid.size(); ++g) counts[g] -= scale * likelihood[g] * prior[g];
  const double total = dot(likelihood, counts);
  Noise noise;
  for (std::size_t g = 0; g < grid.size(); ++g) {
    const double probability = likelihood[g] * counts[g] / total;
    if (probability > negligible) noise.levels.push_back({grid[g], probability});
  }
  return noise;
}

}  // namespace

double Noise::tail(double x) const {
  double sum = 0;
  for (const auto& [deviation, probability] : levels) {
    sum += probability * std::erfc(x / (deviation * std::numbers::sqrt2)) / 2;
  }
  return std::max(sum, negligible);
}

std::vector<Noise> share_noise(const std::vector<SampleDeviation>& samples) {
  if (samples.empty()) return {};
  const std::vector<double> grid = deviation_grid(samples);
  std::vector<Weights> likelihoods(samples.size());
  std::ranges::transform(samples, likelihoods.begin(),
                         [&](const SampleDeviation& it) { return likelihood_of(it, grid); });
  Weights prior(grid.size(), 1);
  for (int step = 0; step < fitting_steps; ++step) prior = count_cases(likelihoods, prior);
  const Weights counts = count_cases(likelihoods, prior);
  std::vector<Noise> noises(samples.size());
  std::ranges::transform(likelihoods, noises.begin(),
                         [&](const Weights& it) { return posterior_of(it, prior, counts, grid); });
  return noises;
}

}  // namespace collscope::stats
