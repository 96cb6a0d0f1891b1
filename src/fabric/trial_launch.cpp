#include "fabric/trial_launch.hpp"

#include <cmath>

#include "stats/quantiles.hpp"

namespace collscope::fabric {
namespace {

constexpr int most_draws = 12;
constexpr std::size_t most_controls = 3;

}  // namespace

TrialLaunch::PlacedPairs TrialLaunch::place_anywhere(const Matching& pairs) {
  std::size_t round = 0;
  while (round < rounds_.size() && !rounds_[round].add(pairs)) ++round;
  if (round == rounds_.size()) rounds_.emplace_back(tree_).add(pairs);
  return {round, pairs};
}

// A control in the probe's own round meets the same disturbances. Only where the two always share a
// link do they take turns.
void TrialLaunch::add(std::size_t suspect, PairChooser& chooser) {
  const QuietRound empty(tree_);
  Trial apart{&chooser};
  Matching control_apart;
  for (std::size_t round = 0; round <= rounds_.size(); ++round) {
    const QuietRound& others = round < rounds_.size() ? rounds_[round] : empty;
    for (int attempt = 0; attempt < most_draws; ++attempt) {
      const Matching probe = chooser.probe();
      const Matching control = probe.empty() ? Matching{} : chooser.control_for(probe);
      if (probe.empty()) continue;
      if (apart.probe.pairs.empty() || control_apart.empty()) {
        apart.probe.pairs = probe;
        control_apart = control;
      }
      QuietRound pair_of_both(tree_);
      if (control.empty() || !pair_of_both.add(probe) || !pair_of_both.add(control) ||
          !others.has_room_for(pair_of_both.pairs()))
        continue;
      if (round == rounds_.size()) rounds_.emplace_back(tree_);
      rounds_[round].add(pair_of_both.pairs());
      trials_[suspect] = {&chooser, {round, probe}, {{round, control}}};
      return;
    }
  }
  if (apart.probe.pairs.empty()) return;
  apart.probe = place_anywhere(apart.probe.pairs);
  if (!control_apart.empty()) apart.controls.push_back(place_anywhere(control_apart));
  trials_[suspect] = apart;
}

void TrialLaunch::add_alone(std::size_t suspect, PairChooser& chooser) {
  const Matching probe = chooser.probe();
  if (!probe.empty()) lone_trials_.emplace_back(suspect, probe, chooser.control_for(probe));
}

void TrialLaunch::add_further_controls(Trial& trial) {
  const std::size_t round = trial.probe.round;
  for (int attempt = 0; attempt < most_draws && trial.controls.size() < most_controls; ++attempt) {
    const Matching control = trial.chooser->control_for(trial.probe.pairs);
    if (!control.empty() && rounds_[round].add(control)) trial.controls.push_back({round, control});
  }
}

FabricRound TrialLaunch::run(const std::string& stage, RoundRunner& runner) {
  for (auto& [suspect, trial] : trials_) add_further_controls(trial);
  FabricOrder order{stage};
  for (const QuietRound& round : rounds_) order.matchings.push_back(round.pairs());
  for (const auto& [suspect, probe, control] : lone_trials_) {
    const std::size_t round = order.matchings.size();
    trials_[suspect] = {nullptr, {round, probe}, {{round + 1, control}}};
    order.matchings.insert(order.matchings.end(), {probe, control});
  }
  order.nodes = nodes_of(order.matchings);
  const std::vector<FabricRound> results = runner.run(order);
  FabricRound all;
  for (std::size_t round = 0; round < results.size(); ++round) {
    for (const PairReading& it : results[round])
      readings_[{round, {it.from, it.to}}] = all.emplace_back(it);
  }
  return all;
}

// The geometric mean.
double TrialLaunch::speed_of_pairs(const PlacedPairs& placed, Direction direction,
                                   Metric metric) const {
  double sum = 0;
  int count = 0;
  for (const NodePair pair : placed.pairs) {
    const auto found = readings_.find({placed.round, message_of(pair, direction)});
    if (found == readings_.end()) continue;
    sum += std::log(speed_of(found->second, metric));
    ++count;
  }
  return count == 0 ? 0 : std::exp(sum / count);
}

double TrialLaunch::probe_speed(std::size_t suspect, Direction direction, Metric metric) const {
  return trials_.contains(suspect) ? speed_of_pairs(trials_.at(suspect).probe, direction, metric)
                                   : 0;
}

double TrialLaunch::control_speed(std::size_t suspect, Direction direction, Metric metric) const {
  if (!trials_.contains(suspect)) return 0;
  std::vector<double> speeds;
  for (const PlacedPairs& control : trials_.at(suspect).controls)
    speeds.push_back(speed_of_pairs(control, direction, metric));
  std::erase(speeds, 0.0);
  return speeds.empty() ? 0 : stats::median(speeds);
}

}  // namespace collscope::fabric
