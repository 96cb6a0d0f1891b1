// What carries out the launches of a test: a launcher, or a model of a network.
#pragma once

#include "results/fabric_launch.hpp"

namespace collscope::fabric {

using results::FabricOrder;
using results::FabricRound;
using results::PairReading;

struct LaunchReport {
  /// From the order's first round on, as far as the launch came.
  std::vector<FabricRound> rounds{};
  /// Empty if it never started.
  std::vector<results::FabricNode> nodes{};
  /// Why it did not finish. An unfinished launch without one was stopped by its user.
  std::optional<std::string> failure{};
  /// For a message: where its output is, and how that begins.
  std::string output{};
};

/// The stage whose launches only show whether they finish. One that is stopped is repeated whole.
inline constexpr const char* roll_call_stage = "roll call";

class Prober {
 public:
  virtual ~Prober() = default;
  /// The orders have no node in common, and run at the same time. Throws MachineError to stop.
  virtual std::vector<LaunchReport> launch(const std::vector<FabricOrder>& orders) = 0;
  /// If not, every launch has all nodes.
  virtual bool can_choose_nodes() const = 0;
};

}  // namespace collscope::fabric
