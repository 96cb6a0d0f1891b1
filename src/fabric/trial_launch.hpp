// One launch in which suspects are tried, each beside its controls and out of the others' way.
#pragma once

#include "fabric/controls.hpp"
#include "fabric/round_runner.hpp"
#include "fabric/rounds.hpp"

namespace collscope::fabric {

class TrialLaunch {
 public:
  explicit TrialLaunch(const SwitchTree& tree) : tree_(tree) {}

  /// The chooser must last until the launch has run.
  void add(std::size_t suspect, PairChooser& chooser);
  /// The probe and its control each get a round to themselves.
  void add_alone(std::size_t suspect, PairChooser& chooser);
  bool is_empty() const { return trials_.empty() && lone_trials_.empty(); }
  /// Returns all its readings.
  FabricRound run(const std::string& stage, RoundRunner& runner);

  /// Both are 0 if nothing was measured. That of the controls is their median.
  double probe_speed(std::size_t suspect, Direction direction, Metric metric) const;
  double control_speed(std::size_t suspect, Direction direction, Metric metric) const;

 private:
  struct PlacedPairs {
    std::size_t round = 0;
    Matching pairs{};
  };
  struct Trial {
    PairChooser* chooser = nullptr;
    PlacedPairs probe{};
    std::vector<PlacedPairs> controls{};
  };

  PlacedPairs place_anywhere(const Matching& pairs);
  void add_further_controls(Trial& trial);
  double speed_of_pairs(const PlacedPairs& placed, Direction direction, Metric metric) const;

  const SwitchTree& tree_;
  std::vector<QuietRound> rounds_;
  std::map<std::size_t, Trial> trials_;
  std::vector<std::tuple<std::size_t, Matching, Matching>> lone_trials_;
  std::map<std::pair<std::size_t, NodePair>, PairReading> readings_;
};

}  // namespace collscope::fabric
