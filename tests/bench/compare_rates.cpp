// The error rates of `collscope compare` in docs/compare.md.
#include <fmt/format.h>

#include "stats/regression_trials.hpp"

namespace collscope::trials {
namespace {

std::vector<std::pair<const char*, Scenario>> kinds_of_noise() {
  return {{"20%", {}},
          {"5%", {.deviations = all_at(0.05)}},
          {"2%, one case at 20%", {.deviations = noisy_share(1e-6)}},
          {"2%, 1% of cases at 20%", {.deviations = noisy_share(0.01)}},
          {"2%, 10% of cases at 20%", {.deviations = noisy_share(0.1)}},
          {"2%, half at 20%", {.deviations = noisy_share(0.5)}},
          {"2%, 90% of cases at 20%", {.deviations = noisy_share(0.9)}},
          {"8%, 2% of cases at 20%", {.deviations = noisy_share(0.02, 0.08)}},
          {"log-uniform, 2% to 20%", {.deviations = log_uniform()}},
          {"20%, heavy tails", {.has_heavy_tails = true}},
          {"log-uniform, heavy tails", {.deviations = log_uniform(), .has_heavy_tails = true}},
          {"5%, 2% stray launches", {.deviations = all_at(0.05), .strays = 0.02}},
          {"20%, half of it common", {.common = 0.5}},
          {"20%, all common", {.common = 1}}};
}

void print_power() {
  fmt::print(
      "One twofold slowdown among 500 cases of 6 launches. Per cent of 2000 trials with slower, "
      "with exit 4, and with slower after the offered launches. Target: 90 for the first.\n");
  for (auto [name, scenario] : std::vector<std::pair<const char*, Scenario>>{
           {"20%", {}},
           {"20%, heavy tails", {.has_heavy_tails = true}},
           {"20%, all common", {.common = 1}},
           {"2%, that case at 20%", {.deviations = noisy_share(1e-6)}}}) {
    scenario.slowdown = 2;
    scenario.further_looks = 1;
    const auto [first, last] = rates_of(scenario, 2000);
    fmt::print("{:26} {:5.1f} {:5.1f} {:5.1f}\n", name, 100 * first.first_slower,
               100 * first.cannot_judge, 100 * last.first_slower);
  }
}

void print_false_alarms(int launches, double threshold) {
  fmt::print(
      "\nIdentical set-ups of {} launches, at a threshold of {:g}%. Per cent with exit 4, with a "
      "false slower, and with one in up to four looks. Target: 5 for the last two.\n"
      "The columns have 2, 5 and 20 cases in 2000 trials, and 100 and 500 cases in 400.\n",
      launches, 100 * threshold);
  for (auto [name, scenario] : kinds_of_noise()) {
    scenario.launches = launches;
    scenario.threshold = threshold;
    scenario.further_looks = 3;
    fmt::print("{:26}", name);
    for (const int cases : {2, 5, 20, 100, 500}) {
      scenario.cases = cases;
      const auto [first, last] = rates_of(scenario, cases < 100 ? 2000 : 400);
      fmt::print(" | {:5.1f} {:3.1f} {:3.1f}", 100 * first.cannot_judge, 100 * first.any_slower,
                 100 * last.any_slower);
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace collscope::trials

int main() {
  collscope::trials::print_power();
  for (const int launches : {6, 3}) {
    for (const double threshold : {0.05, 0.0}) {
      collscope::trials::print_false_alarms(launches, threshold);
    }
  }
}
