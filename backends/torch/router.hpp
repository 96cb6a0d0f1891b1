// Chooses and prepares the algorithm of each call of a group. Every rank chooses the same.
#pragma once

#include <unordered_map>

#include "formats/rules/decision_table.hpp"
#include "shm/node_group.hpp"

namespace collscope::torch {

/// Collective. Rank 0 reads the tuning that its environment names, for all. Returns null if there
/// is none, and also, with a warning, if it cannot be used.
std::shared_ptr<const rules::DecisionTable> share_tuning(measure::Team& team);

class Router {
 public:
  struct Route {
    /// Null leaves the call to Gloo.
    std::unique_ptr<Prepared> prepared{};
    /// For the report.
    std::string name = "Gloo";
  };

  /// The arguments must outlive this.
  Router(const executor::Peers& peers, const Placement& placement, shm::NodeGroup& node_group,
         const rules::DecisionTable* tuning)
      : peers_(peers), placement_(placement), node_group_(node_group), tuning_(tuning) {}

  /// Valid until the next. `fingerprint` tells apart all calls that have no private counts.
  const Route& route(const Call& call, const Problem& problem, std::uint64_t fingerprint);

 private:
  Route choose(const Call& call, const Problem& problem) const;
  bool beats_gloo(const Call& call) const;
  /// Null if the algorithm cannot serve the call.
  std::unique_ptr<Prepared> prepare(const std::string& algorithm, const Call& call,
                                    const Problem& problem) const;

  const executor::Peers& peers_;
  const Placement& placement_;
  shm::NodeGroup& node_group_;
  const rules::DecisionTable* tuning_;
  std::unordered_map<std::uint64_t, Route> known_;
};

}  // namespace collscope::torch
