// Carries out rounds to their end, in as many launches as that takes, and leaves out the nodes that
// give no answer.
#pragma once

#include "fabric/roll_call.hpp"
#include "fabric/test_spec.hpp"

namespace collscope::fabric {

class RoundRunner {
 public:
  /// The launches fill in the hosts that `spec` lacks. Both must outlive this object.
  RoundRunner(TestSpec& spec, Prober& prober);

  /// The order needs only its stage, nodes and rounds. Returns a result for each round. Throws
  /// MachineError if launches fail and no node is to blame.
  std::vector<FabricRound> run(FabricOrder order);

  const Silence& silence() const { return silence_; }
  /// By host, as the ranks reported them.
  const std::map<std::string, std::string>& switch_paths() const { return switch_paths_; }
  /// Those of roll calls are not counted.
  int rounds() const { return rounds_; }
  int launches() const { return launches_; }

 private:
  std::vector<LaunchReport> launch(std::vector<FabricOrder> orders);
  void learn_from(const LaunchReport& report);
  std::vector<int> with_witnesses(const std::vector<int>& nodes) const;
  bool call_roll_of(const FabricOrder& order, const Matching& pairs, const std::string& output);
  bool find_cause(const FabricOrder& order, const std::string& output, bool is_repeat);
  void part_silent_pairs(FabricOrder& order, std::vector<FabricRound>& rounds);

  TestSpec& spec_;
  Prober& prober_;
  Silence silence_;
  std::map<std::string, std::string> switch_paths_;
  int rounds_ = 0;
  int launches_ = 0;
  int roll_calls_ = 0;
};

}  // namespace collscope::fabric
