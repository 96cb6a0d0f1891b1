// A script as GOAL.
#pragma once

#include <ostream>
#include <set>

#include "replay/outcome.hpp"
#include "schedule/registry.hpp"

namespace collscope::replay {

class GoalExport {
 public:
  /// `named` has the schedules for calls without a rule; NCCL's usual ones stand in for the rest.
  /// All are proved here. Throws InputError and Flaw.
  GoalExport(workload::Script script, const Placement& placement, const rules::DecisionTable* table,
             const std::map<Collective, std::string>& named);

  void write(std::ostream& out, double local_gbs) const;

  /// Which schedule serves what.
  std::set<std::string> notes;

 private:
  workload::Script script_;
  // By kind.
  std::vector<std::shared_ptr<const std::vector<Schedule>>> schedules_;
};

}  // namespace collscope::replay
