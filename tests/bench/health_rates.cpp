// How often `fabric` names a seeded fault on a model of a fat tree, what its analysis costs, and
// how often `history` dates a step.
//
//   health_rates quick|all NODES UPLINKS NOISE TRIALS
//   health_rates large NODES DIRECTORY
//   health_rates history STEP NOISE
#include <chrono>

#include <spdlog/spdlog.h>

#include "fabric/files.hpp"
#include "fabric/model_network.hpp"
#include "stats/trend_trials.hpp"

namespace collscope::fabric {
namespace {

constexpr int nodes_under_switch = 16;

// ClusterKit calls a pair bad if it gets less than 93% of the best.
bool fails_fixed_share(const Sweep& sweep) {
  float least = 1e9;
  float most = 0;
  for (const FabricRound& own : sweep.readings()) {
    for (const PairReading& it : own) {
      least = std::min(least, it.bandwidth_gbs);
      most = std::max(most, it.bandwidth_gbs);
    }
  }
  return least < 0.93F * most;
}

void print_rates(bool is_quick, int nodes, int uplinks, double noise, int trials) {
  int right = 0;
  int alarms = 0;
  int fixed_alarms = 0;
  int most_rounds = 0;
  for (int trial = 0; trial < 2 * trials; ++trial) {
    const bool is_healthy = trial >= trials;
    ModelNetwork network(std::vector(nodes / nodes_under_switch, nodes_under_switch), uplinks,
                         trial);
    network.noise = noise;
    network.spec.is_quick = is_quick;
    const auto expected = seed_fault(
        network, is_healthy ? SeededFault::none : static_cast<SeededFault>(trial % 4), trial);
    const Investigation found = investigate(network.spec, network);
    const bool is_right =
        verdicts_of(found.answer) == expected && (!is_healthy || found.answer.exit_code() == 0);
    if (!is_right || (is_quick && found.answer.rounds > 15))
      spdlog::debug("trial {}: {}", trial, render_text(found.answer, network.spec));
    is_healthy ? alarms += is_right ? 0 : 1 : right += is_right ? 1 : 0;
    fixed_alarms += is_healthy && fails_fixed_share(found.sweep) ? 1 : 0;
    most_rounds = std::max(most_rounds, found.answer.rounds);
  }
  fmt::print("named {} of {}, {} false alarms (the 93% rule: {}), at most {} rounds\n", right,
             trials, alarms, fixed_alarms, most_rounds);
}

// The model's own time is taken out, as the launches' would be.
class TimedModel final : public Prober {
 public:
  explicit TimedModel(ModelNetwork& network) : network_(network) {}
  std::vector<LaunchReport> launch(const std::vector<FabricOrder>& orders) override {
    const auto start = std::chrono::steady_clock::now();
    std::vector<LaunchReport> reports = network_.launch(orders);
    spent += std::chrono::steady_clock::now() - start;
    return reports;
  }
  bool can_choose_nodes() const override { return true; }

  std::chrono::duration<double> spent{};

 private:
  ModelNetwork& network_;
};

void analyse_large(int nodes, const fs::path& directory) {
  ModelNetwork network(std::vector(nodes / nodes_under_switch, nodes_under_switch), 8, 1);
  const auto expected = seed_fault(network, SeededFault::two, 1);
  TimedModel model(network);
  const auto start = std::chrono::steady_clock::now();
  const results::RunDirectory test(directory);
  test.create_fabric_test(to_json(network.spec));
  const Investigation found = investigate(network.spec, model);
  write_results(found, test);
  const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
  fmt::print("{:.1f} s without the model's {:.1f} s; the faults are {}\n",
             (whole - model.spent).count(), model.spent.count(),
             verdicts_of(found.answer) == expected ? "named" : "NOT named");
}

}  // namespace
}  // namespace collscope::fabric

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (std::ranges::count(words, "--verbose") > 0) spdlog::set_level(spdlog::level::debug);
  if (words.at(0) == "large") {
    collscope::fabric::analyse_large(std::stoi(words.at(1)), words.at(2));
  } else if (words[0] == "history") {
    fmt::print("{:.1f}%\n", 100 * collscope::stats::share_of_right_trends(
                                      std::stod(words.at(1)), std::stod(words.at(2)), 1000));
  } else {
    collscope::fabric::print_rates(words[0] == "quick", std::stoi(words.at(1)),
                                   std::stoi(words.at(2)), std::stod(words.at(3)),
                                   std::stoi(words.at(4)));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
