#include "fabric/confirmation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fabric/trial_launch.hpp"
#include "stats/quantiles.hpp"
#include "stats/shift.hpp"
#include "stats/student.hpp"
#include "support/random.hpp"

namespace collscope::fabric {
namespace {

using State = Hypothesis::State;

constexpr int launches_to_clear = 2;
constexpr int launches_to_confirm = 3;
constexpr int most_confirming_launches = 7;
// The 5% are shared out among the launches after which a verdict can fall.
constexpr double level_of_one_look = 0.05 / (most_confirming_launches - launches_to_confirm + 1);

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// Student's test of a mean above 0.
double p_value_of(const std::vector<double>& excesses) {
  const auto count = static_cast<double>(excesses.size());
  if (count < launches_to_confirm) return 1;
  const double mean = mean_of(excesses);
  double squares = 0;
  for (const double it : excesses) squares += (it - mean) * (it - mean);
  const double error = std::sqrt(squares / (count - 1) / count);
  return stats::student_tail(mean / std::max(error, 1e-6), count - 1);
}

// Holm's correction counts every hypothesis that has not been cleared.
void judge(std::vector<Hypothesis>& all) {
  std::vector<Hypothesis*> standing;
  std::vector<double> p_values;
  for (Hypothesis& it : all) {
    if (it.state == State::open && std::ssize(it.excesses) >= launches_to_clear &&
        stats::median(it.excesses) <= 0)
      it.state = State::cleared;
    if (it.state == State::cleared) continue;
    standing.push_back(&it);
    p_values.push_back(it.state == State::confirmed ? 0 : p_value_of(it.excesses));
  }
  const std::vector<double> adjusted = stats::holm_adjusted(p_values);
  for (std::size_t i = 0; i < standing.size(); ++i) {
    if (adjusted[i] < level_of_one_look) standing[i]->state = State::confirmed;
  }
}

// A single link is held against the floor only where its control reaches that.
void add_launch(Hypothesis& hypothesis, const Suspect& suspect, const TrialLaunch& launch,
                const TestSpec& spec) {
  const bool is_latency = suspect.metric == Metric::latency;
  const double speed = launch.probe_speed(hypothesis.suspect, hypothesis.direction, suspect.metric);
  double standard = launch.control_speed(hypothesis.suspect, hypothesis.direction, suspect.metric);
  double floor = is_latency || suspect.kind == Suspect::Kind::congestion ? 0 : spec.floor_gbs;
  if (suspect.kind != Suspect::Kind::everywhere) {
    if (standard > 0 && standard < floor) floor = 0;
  } else if (suspect.link.tier < std::ssize(spec.baseline)) {
    const auto& [bandwidth_gbs, latency_us] = spec.baseline[suspect.link.tier];
    standard = !is_latency ? bandwidth_gbs : latency_us > 0 ? 1 / latency_us : 0;
  }
  const double least =
      std::max(standard / (is_latency ? latency_margin : 1 + spec.threshold), floor);
  if (speed == 0 || least == 0) return;
  hypothesis.speeds.push_back(std::log(speed));
  hypothesis.standards.push_back(std::log(std::max(standard, floor)));
  hypothesis.excesses.push_back(std::log(least / speed));
}

// Pairs may share links that the topology does not show, as on a torus, and one pair would meet the
// same neighbours again. So among other probes a path can only be cleared.
void sift_paths(std::vector<Hypothesis>& all, const std::vector<Suspect>& suspects) {
  for (Hypothesis& it : all) {
    if (suspects[it.suspect].kind != Suspect::Kind::path || it.state != State::open) continue;
    const bool was_quick = !it.excesses.empty() && it.excesses[0] <= 0;
    it = {it.suspect, it.direction, was_quick ? State::cleared : State::open};
  }
}

}  // namespace

double Hypothesis::speed() const {
  return std::exp(mean_of(speeds));
}

double Hypothesis::slowdown() const {
  return std::exp(mean_of(standards) - mean_of(speeds));
}

std::vector<Hypothesis> confirm(const std::vector<Suspect>& suspects, const SwitchTree& tree,
                                const TestSpec& spec, RoundRunner& runner,
                                std::vector<Retest>& retests) {
  std::vector<Hypothesis> all;
  std::vector<PairChooser> choosers;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    choosers.emplace_back(tree, suspects[i], suspects, runner.silence(),
                          support::mix(spec.seed, i));
    for (const Direction direction : suspects[i].directions) all.push_back({i, direction});
  }
  for (int number = 0; number < most_confirming_launches; ++number) {
    std::set<std::size_t> open;
    for (const Hypothesis& it : all) {
      // What three launches could not measure at all, further ones will not either.
      const bool is_hopeless = number > launches_to_clear && it.excesses.empty();
      if (it.state == State::open && !is_hopeless) open.insert(it.suspect);
    }
    // No suspect has the same company in every launch.
    std::vector<std::size_t> order(open.begin(), open.end());
    support::shuffle(order, support::mix(spec.seed, number));
    TrialLaunch launch(tree);
    for (const std::size_t i : order) {
      const bool goes_alone =
          number >= launches_to_clear && suspects[i].kind == Suspect::Kind::path;
      goes_alone ? launch.add_alone(i, choosers[i]) : launch.add(i, choosers[i]);
    }
    if (launch.is_empty()) break;
    const std::string stage = fmt::format("confirmation {}", number + 1);
    for (const PairReading& reading : launch.run(stage, runner))
      retests.push_back({stage, reading});
    for (Hypothesis& it : all) {
      if (it.state != State::cleared) add_launch(it, suspects[it.suspect], launch, spec);
    }
    if (number < launches_to_clear) sift_paths(all, suspects);
    judge(all);
  }
  return all;
}

}  // namespace collscope::fabric
